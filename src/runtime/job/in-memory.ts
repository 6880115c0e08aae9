/**
 * Checks a program's job as if it were a file. What JSON cannot hold is first written as JSON would have it, with a
 * stand-in for each `Uint8Array`. Each checked object then leads back to the program's own.
 */
import { isMap, isTypedArray, isUint8Array } from "node:util/types";
import { stateSchema } from "../../driver/state-schema.js";
import { conform } from "../../formats/json.js";
import type { JobInput } from "../../jobs/input.js";
import { hex } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import { type JobFile, jobSchema } from "./job-schema.js";

type Fields = Record<string, unknown>;

/** By the field that holds the bytes. `zeros` makes a buffer or a value, as bytes without a `kind` do. */
const STAND_INS: Fields = { shader: "<bytes>", file: "<bytes>", hex: "", zeros: 0 };

/** Fills `own` with the program's object for each checked one. */
export function checkJob(job: JobInput, own: Map<object, object>): JobFile {
  const given = Array.isArray(job?.bindings) ? { ...job, bindings: job.bindings.flatMap(oneForEachElement) } : job;
  const file = conform(jobSchema, written(given), "the job");
  pair(file, given, own);
  return file;
}

/** The bytes that one of the program's objects holds in place of a file. */
export function bytesIn(given: object | undefined): Uint8Array | undefined {
  return [given, ...Object.values(isUint8Array(given) ? {} : underFileNames({ ...given }))].find(isUint8Array);
}

function oneForEachElement(binding: Fields): Fields[] {
  const { descriptors, ...place } = binding ?? {};
  return Array.isArray(descriptors) ? descriptors.map((descriptor) => ({ ...place, ...descriptor })) : [binding];
}

function written(value: unknown, key = ""): unknown {
  if (typeof value === "bigint" || (key === "address" && typeof value === "number")) return hex(value);
  if (!isObject(value)) return value;
  if (isUint8Array(value)) return STAND_INS[key] ?? { zeros: 0 };
  if (Array.isArray(value) || isTypedArray(value)) return [...value].map((item) => written(item));
  const fields = Object.entries(underFileNames(fieldsOf(value))).filter(([, field]) => field !== undefined);
  const copies = fields.map(([name, field]): [string, unknown] => [name, written(field, name)]);
  return Object.fromEntries(key === "state" ? copies.flatMap(writtenState) : copies);
}

/** `code` is `shader`, and `bytes` are the field that means what their `kind` says. */
function underFileNames(fields: Fields): Fields {
  const { code, name, ps5Header, folder, ...stage } = fields;
  const { bytes, kind, ...content } = fields;
  if (isUint8Array(stage.shader) && !code) return stage;
  if (code === undefined && bytes === undefined) return fields;
  const [rest, field] = code
    ? [stage, "shader"]
    : [content, kind === "buffer" ? "file" : kind === "value" ? "hex" : "zeros"];
  if (isUint8Array(code ?? bytes) && rest[field] === undefined) return { ...rest, [field]: code ?? bytes };
  throw badInput(`"${code ? "code" : "bytes"}" in the job must be a Uint8Array, with no "${field}" beside it`);
}

/** A state may be one that `compile` takes, with callbacks, and with numbers for addresses. */
function writtenState([name, value]: [string, unknown]): [string, unknown][] {
  if (typeof value === "function") return [];
  const inHex = (item: unknown): unknown => (typeof item === "number" ? hex(item) : item);
  const forms = [value, Array.isArray(value) ? value.map(inHex) : inHex(value)];
  const field = stateSchema().shape[name];
  return [[name, forms.find((form) => field?.safeParse(form).success) ?? value]];
}

function pair(checked: unknown, given: unknown, own: Map<object, object>): void {
  if (!isObject(checked) || !isObject(given) || isUint8Array(checked)) return;
  own.set(checked, given);
  const fields = fieldsOf(given);
  for (const [key, value] of Object.entries(checked)) pair(value, fields[key], own);
}

function fieldsOf(value: object): Fields {
  return isMap(value) ? Object.fromEntries(value as Map<string, unknown>) : (value as Fields);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
