// Reads workflows with GitHub's own parser, and prints the errors that an edit brought in.
//
// usage: check_edits.mjs FILE
// The file holds {PATH: {"before": TEXT, "after": TEXT}}. A new workflow has no "before".
import { FeatureFlags } from "@actions/expressions";
import {
  convertWorkflowTemplate,
  NoOperationTraceWriter,
  parseWorkflow,
} from "@actions/workflow-parser";
import { readFileSync } from "node:fs";
import process from "node:process";

// The conversion finds what the schema cannot, such as a `needs` that names no job.
async function errorsOf(name, content) {
  const { context, value } = parseWorkflow({ name, content }, new NoOperationTraceWriter());
  const featureFlags = new FeatureFlags({ all: true });
  if (value) await convertWorkflowTemplate(context, value, undefined, { featureFlags });
  return context.errors.getErrors();
}

const edits = JSON.parse(readFileSync(process.argv[2], "utf8"));
for (const [name, { before, after }] of Object.entries(edits)) {
  const old = before ? (await errorsOf(name, before)).map((error) => error.rawMessage) : [];
  for (const error of await errorsOf(name, after)) {
    if (!old.includes(error.rawMessage)) console.log(error.message);
  }
}
