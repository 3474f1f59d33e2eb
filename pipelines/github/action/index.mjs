// Starts main.sh with the action's inputs. Only an action in JavaScript can run again after the job.
// @ts-check
import { spawnSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";

const env = { ...process.env };
const inputs =
  "COMMAND ARGS LABEL RESULTS COMMENT TOKEN URL SHA256 SOURCE REF INPUTS PATH FILE MATRIX STATUS";
for (const name of inputs.split(" ")) env[`WHITTLE_${name}`] = env[`INPUT_${name}`] ?? "";
env.WHITTLE_BUILD_DIR = env["INPUT_BUILD-DIR"] ?? "";
env.WHITTLE_NODE = process.execPath;

const inJob = ["job", "map"].includes(env.WHITTLE_COMMAND ?? "");
const afterJob = env.STATE_started === "true";
if (afterJob) env.WHITTLE_COMMAND = "after-job";
else if (env.GITHUB_STATE) appendFileSync(env.GITHUB_STATE, "started=true\n");

if (inJob ? process.platform === "linux" : !afterJob) {
  const script = fileURLToPath(new URL("main.sh", import.meta.url));
  const { status } = spawnSync("bash", [script], { env, stdio: "inherit" });
  if (status !== 0 && inJob) {
    console.log(
      `::warning::whittle failed, so ${afterJob ? "nothing is recorded" : "the job runs in full"}`,
    );
  } else if (status !== 0 && env.WHITTLE_COMMAND === "score") {
    console.log("::warning::whittle failed, so there is no score");
  } else {
    process.exitCode = status ?? 1;
  }
}
