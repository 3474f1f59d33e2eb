// HTTP as GitHub's own client speaks it: through the runner's proxy, and up to five times.
// Node's fetch() does neither, and the action has no packages.
// @ts-check
import { Buffer } from "node:buffer";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";

const ATTEMPTS = 5;
const REDIRECTS = 5;
// The waits count towards the job's own time-out, so they are short.
const SILENCE_MS = 30_000;
const LONGEST_WAIT_S = 15;
const BUSY = [408, 429, 500, 502, 503, 504];

/** @typedef {{method?: string, headers?: Record<string, string>, body?: string | Buffer}} Options */

/** @type {(name: string) => string} */
const setting = (name) => process.env[name] || process.env[name.toUpperCase()] || "";

/** @type {(url: URL) => string} */
const portOf = (url) => url.port || (url.protocol === "https:" ? "443" : "80");

/** @type {(url: URL) => URL | undefined} */
function proxyFor(url) {
  const proxy = setting(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  const hosts = [`.${url.hostname}`, `.${url.hostname}:${portOf(url)}`];
  const exempt = setting("no_proxy").toLowerCase().split(/[,\s]+/).some((entry) =>
    entry === "*" || (entry && hosts.some((host) => host.endsWith(entry.replace(/^\.?/, "."))))
  );
  if (!proxy || exempt || /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname)) return;
  return new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
}

/** @type {(url: URL, options: https.RequestOptions) => http.ClientRequest} */
function open(url, options) {
  const sent = (url.protocol === "https:" ? https : http).request(url, options);
  return sent.setTimeout(SILENCE_MS, () => sent.destroy(new Error("the server does not answer")));
}

/** @type {(url: URL, options: https.RequestOptions) => Promise<http.ClientRequest>} */
async function route(url, options) {
  const proxy = proxyFor(url);
  if (!proxy) return open(url, options);
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const toProxy = proxy.username && { "Proxy-Authorization": `Basic ${login.toString("base64")}` };
  const via = new URL(proxy.origin);
  if (url.protocol !== "https:") {
    const headers = { ...options.headers, ...toProxy, Host: url.host };
    return open(via, { ...options, path: url.href, headers });
  }
  const path = `${url.hostname}:${portOf(url)}`;
  const asked = open(via, { method: "CONNECT", path, headers: { ...toProxy, Host: path } });
  const [{ statusCode }, socket] = await once(asked.end(), "connect");
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy answered ${statusCode}`);
  }
  const host = url.hostname;
  const secure = () => tls.connect({ socket, host, servername: isIP(host) ? undefined : host });
  return open(url, { ...options, defaultPort: 443, createConnection: secure });
}

/** @type {(url: URL, options: Options, hops?: number) => Promise<[http.IncomingMessage, Buffer]>} */
async function exchange(url, { method = "GET", headers, body }, hops = 0) {
  const sent = await route(url, { method, headers: { "User-Agent": "whittle", ...headers } });
  const [answer] = await once(sent.end(body), "response");
  // A body that breaks off is reported twice: here, and by its own stream.
  sent.on("error", () => {});
  const content = await buffer(answer);
  const moved = method === "GET" && answer.statusCode >= 300 && answer.headers.location;
  const next = moved && hops < REDIRECTS && new URL(moved, url);
  if (!next || ![url.protocol, "https:"].includes(next.protocol)) return [answer, content];
  return exchange(next, next.origin === url.origin ? { headers } : {}, hops + 1);
}

/** @type {(url: string | URL, options?: Options) => Promise<Buffer>} */
export async function request(url, options = {}) {
  const target = new URL(url);
  for (let attempt = 1;; ++attempt) {
    const [answer, content] = await exchange(target, options).catch((error) => {
      if (attempt === ATTEMPTS) throw error;
      return [];
    });
    const status = answer?.statusCode;
    if (content && status && status < 300) return content;
    if (status && (attempt === ATTEMPTS || !BUSY.includes(status))) {
      throw new Error(`the server answered ${status}`);
    }
    const asked = parseInt(answer?.headers["retry-after"] ?? "");
    await sleep(1000 * Math.min(asked >= 0 ? asked : 2 ** (attempt - 1), LONGEST_WAIT_S));
  }
}
