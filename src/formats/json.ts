/** The JSON that people write: comments and trailing commas pass, and a mistake is named with its place. */
import { closest } from "fastest-levenshtein";
import { type ParseError, parse, printParseErrorCode, visit } from "jsonc-parser";
import type * as z from "zod/mini";
import { badInput, pastLimit } from "../support/errors.js";
import { decodeText, linesOf } from "./text.js";

const SYNTAX = { allowTrailingComma: true };
/** Far above what any of our files need, and far below what overflows the parser's stack. */
const MAX_DEPTH = 64;

export function parseJson(bytes: Uint8Array, limit?: number): unknown {
  const text = decodeText(bytes, limit);
  checkShape(text);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, SYNTAX);
  const [first] = errors;
  if (!first) return value;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const found = /^[^\r\n]{0,24}/.exec(text.slice(first.offset))![0];
  const line = linesOf(text.slice(0, first.offset)).length;
  throw badInput(`line ${line} is not JSON: ${problem.toLowerCase()} at ${found ? `'${found}'` : "the end"}`, {
    advice: 'Names, paths and hex numbers go in straight double quotes, as in "rsrc1": "0x602c0041".',
  });
}

/** Refuses a field that is given twice, of which a JSON parser would silently keep one. */
function checkShape(text: string): void {
  const open: Set<string>[] = [];
  const enter = (): void => {
    if (open.push(new Set()) > MAX_DEPTH) throw pastLimit(`the JSON nests more than ${MAX_DEPTH} deep`);
  };
  const leave = (): void => void open.pop();
  const onObjectProperty = (name: string, _offset: number, _length: number, line: number): void => {
    const names = open.at(-1)!;
    if (names.has(name)) throw badInput(`line ${line + 1} gives "${name}" a second time`, { advice: "Keep one." });
    // The parser would make this the object's prototype, out of a schema's sight.
    if (name === "__proto__") throw badInput(`line ${line + 1} has a field "${name}", which no file of ours has`);
    names.add(name);
  };
  const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave };
  visit(text, { ...visitor, onObjectProperty }, SYNTAX);
}

/** Checks a parsed value against a schema. `what` names the whole in messages: "the state". */
export function conform<Schema extends z.ZodMiniType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(value, { error: expectation, reportInput: true });
  if (result.success) return result.data;
  // A misspelt field also shows as a missing one, and is the better thing to report.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  const place = issue.path.length === 0 ? what : `"${pathText(issue.path)}" in ${what}`;
  const advice = "The fields are listed in docs/files.md, docs/jobs.md and schemas/.";
  if (issue.code === "unrecognized_keys" || issue.code === "custom") {
    throw badInput(`${place} ${issue.message}`, { advice });
  }
  if (issue.input === undefined) throw badInput(`${place} is missing: it must be ${issue.message}`, { advice });
  throw badInput(`${place} must be ${issue.message}, not ${JSON.stringify(issue.input).slice(0, 60)}`, { advice });
}

function pathText(path: readonly PropertyKey[]): string {
  return path.map((key, i) => (typeof key === "number" ? `[${key}]` : `${i ? "." : ""}${String(key)}`)).join("");
}

/** What a value should have been, for the schemas that do not say so themselves. */
function expectation(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodMiniObject).def.shape);
      return `has no field "${issue.keys[0]}"; the nearest is "${closest(issue.keys[0]!, known)}"`;
    }
    case "invalid_value":
      return `one of ${issue.values.map((value) => JSON.stringify(value)).join(", ")}`;
    case "invalid_type":
      return TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`;
    case "too_small":
      return `at least ${issue.minimum}${issue.origin === "array" ? " items long" : ""}`;
    case "too_big":
      return `at most ${issue.maximum}${issue.origin === "array" ? " items long" : ""}`;
    default:
      return "of another form";
  }
}

const TYPE_NAMES: Record<string, string> = {
  object: "an object",
  record: "an object",
  array: "a list",
  tuple: "a list",
  int: "a whole number",
  boolean: "true or false",
};
