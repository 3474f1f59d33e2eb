// Evaluates expressions with GitHub's own evaluator.
//
// usage: evaluate.mjs FILE
// The file holds {"context": {...}, "expressions": [...]}. Prints the value and the truth of each
// expression, or null where GitHub refuses it.
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { truthy } from "@actions/expressions/result";
import { readFileSync } from "node:fs";
import process from "node:process";

const { context, expressions } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const values = JSON.parse(JSON.stringify(context), data.reviver);

function answer(expression) {
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(context), []).parse();
    const value = new Evaluator(tree, values).evaluate();
    return { value, truth: truthy(value) };
  } catch {
    return null;
  }
}

console.log(JSON.stringify(expressions.map(answer), data.replacer));
