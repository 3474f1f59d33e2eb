// Moves files with nothing but the runner's Node, since a job's container may have no curl or zip.
//
// usage: transfer.mjs upload NAME FILE        keeps one file as an artifact of this run
//        transfer.mjs download PREFIX FOLDER  saves those whose names start so, in the names' order
//        transfer.mjs get URL FILE
//        transfer.mjs call METHOD PATH        asks the repository's API, with stdin unless it is GET
// @ts-check
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { buffer } from "node:stream/consumers";
import { gzipSync, inflateRawSync } from "node:zlib";
import { request } from "./http.mjs";

/**
 * @typedef {{name: string, workflow_job_run_backend_id: string}} Artifact
 * @typedef {{signed_upload_url: string, signed_url: string, artifacts?: Artifact[]}} Answer
 */

/** @type {(method: string, body: object) => Promise<Answer>} */
async function call(method, body) {
  const token = process.env.ACTIONS_RUNTIME_TOKEN ?? "";
  const claims = Buffer.from(token.split(".")[1] ?? "", "base64url").toString();
  const [, run, job] = /Actions\.Results:([^: "]+):([^: "]+)/.exec(claims) ?? [];
  if (!run) throw new Error("the runner offers no artifact service");
  const path = `/twirp/github.actions.results.api.v1.ArtifactService/${method}`;
  const answer = await request(new URL(path, process.env.ACTIONS_RESULTS_URL), {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify({
      workflow_run_backend_id: run,
      workflow_job_run_backend_id: job,
      ...body,
    }),
  });
  // Protocol buffers may spell a field either way in JSON.
  const snake = (/** @type {string} */ key) => key.replace(/[A-Z]/g, (c) => "_" + c.toLowerCase());
  return JSON.parse(answer.toString().replace(/"\w+"(?=\s*:)/g, snake));
}

/** @type {(...fields: number[]) => Buffer} */
function shorts(...fields) {
  return Buffer.from(Uint16Array.from(fields).buffer);
}

/** @type {(file: string) => Buffer<ArrayBuffer>} */
function zipOf(file) {
  const gzip = gzipSync(readFileSync(file));
  const [packed, checksum, size] = [
    gzip.subarray(10, -8),
    gzip.subarray(-8, -4),
    gzip.subarray(-4),
  ];
  const long = (/** @type {number} */ value) => shorts(value, value >>> 16);
  const name = Buffer.from(basename(file));
  const fields = [
    shorts(20, 0, 8, 0, 33),
    checksum,
    long(packed.length),
    size,
    shorts(name.length, 0),
  ];
  const entry = Buffer.concat([long(0x04034b50), ...fields, name, packed]);
  const index = Buffer.concat([long(0x02014b50), shorts(20), ...fields, Buffer.alloc(14), name]);
  const end = [
    long(0x06054b50),
    shorts(0, 0, 1, 1),
    long(index.length),
    long(entry.length),
    shorts(0),
  ];
  return Buffer.concat([entry, index, ...end]);
}

/** @type {(artifact: Artifact, folder: string) => Promise<void>} */
async function save({ name, workflow_job_run_backend_id }, folder) {
  const { signed_url } = await call("GetSignedArtifactURL", { name, workflow_job_run_backend_id });
  const zip = await request(signed_url);
  const start = 30 + zip.readUInt16LE(26);
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, basename(zip.toString("utf8", 30, start))),
    inflateRawSync(zip.subarray(start)),
  );
}

/** @type {(error: Error) => void} */
function fail(error) {
  console.error(`whittle: cannot ${command}: ${error.message}`);
  process.exitCode = 1;
}

/** @type {Record<string, (first: string, second: string) => Promise<void>>} */
const commands = {
  async upload(name, file) {
    const body = zipOf(file);
    const expires_at = new Date(Date.now() + 7 * 24 * 3600 * 1000).toISOString();
    const { signed_upload_url } = await call("CreateArtifact", { name, version: 4, expires_at });
    const block = Buffer.from("whittle").toString("base64");
    const put = (/** @type {string} */ query, /** @type {string | Buffer} */ body) =>
      request(`${signed_upload_url}&${query}`, { method: "PUT", body });
    await put(`comp=block&blockid=${encodeURIComponent(block)}`, body);
    await put(
      "comp=blocklist",
      `<?xml version="1.0" encoding="utf-8"?><BlockList><Latest>${block}</Latest></BlockList>`,
    );
    const hash = "sha256:" + createHash("sha256").update(body).digest("hex");
    await call("FinalizeArtifact", { name, size: String(body.length), hash });
  },

  async download(prefix, folder) {
    const { artifacts = [] } = await call("ListArtifacts", {});
    const wanted = artifacts.filter(({ name }) => name.startsWith(prefix));
    wanted.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    for (const artifact of wanted) await save(artifact, folder).catch(fail);
  },

  async get(url, file) {
    writeFileSync(file, url.startsWith("file:") ? readFileSync(new URL(url)) : await request(url));
  },

  async call(method, path) {
    const { GITHUB_API_URL, GITHUB_REPOSITORY, WHITTLE_TOKEN } = process.env;
    const answer = await request(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/${path}`, {
      method,
      headers: {
        Accept: "application/vnd.github+json",
        Authorization: `Bearer ${WHITTLE_TOKEN}`,
        "Content-Type": "application/json",
      },
      body: method === "GET" ? undefined : await buffer(process.stdin),
    });
    process.stdout.write(answer);
  },
};

const [command, first, second] = process.argv.slice(2);
commands[command](first, second).catch(fail);
