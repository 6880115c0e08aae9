/** Sorts the files that were dropped together: a shader, its state and header, a job, and the data that those name. */
import { parseJson } from "../../../src/formats/json.js";
import { LIMITS } from "../../../src/support/limits.js";
import { isObject, type Json } from "../json.js";
import { messageOf } from "./dom.js";
import type { Source } from "./sources.js";

const baseName = (path: string): string => path.replace(/.*[\\/]/, "");
const isJob = (json: Json): boolean => "shader" in json || "shaders" in json;

async function bytesIn(file: File): Promise<Uint8Array> {
  if (file.size > LIMITS.fileBytes) throw new Error(`${file.name}: the file exceeds ${LIMITS.fileBytes >> 20} MiB`);
  return new Uint8Array(await file.arrayBuffer());
}

async function jsonIn(file: File): Promise<Json> {
  try {
    const json = parseJson(await bytesIn(file));
    if (isObject(json)) return json;
  } catch (error) {
    throw new Error(`${file.name}: ${messageOf(error)}`);
  }
  throw new Error(`${file.name}: a state or a job is a JSON object`);
}

/** The names of the files that it may read. What it saves is not among them. */
function namedFiles(json: unknown): string[] {
  if (typeof json === "string") return [baseName(json)];
  if (typeof json !== "object" || json === null) return [];
  return Object.entries(json).flatMap(([key, value]) => (key === "shader" || key === "save" ? [] : namedFiles(value)));
}

/** Without a shader among them, the files go with the current one. A job picks what it needs from any number. */
export async function fromFiles(dropped: readonly File[], current: Source): Promise<Source> {
  const jsonFiles = dropped.filter(({ name }) => /\.json$/i.test(name));
  const parsed = await Promise.all(jsonFiles.map(jsonIn));
  const [jobs, states] = [parsed.filter(isJob), parsed.filter((json) => !isJob(json))];
  const [job] = jobs;
  if (job && typeof job.shader !== "string") throw new Error("The playground runs no draw. Use wavelift run.");
  const named = new Set(namedFiles([parsed, current.state, current.job]));
  const data = dropped.filter(({ name }) => named.has(name));
  const header = dropped.find(({ name }) => /\.(header|fetch\.bin)$/i.test(name));
  const isShader = (file: File): boolean =>
    job ? file.name === baseName(String(job.shader)) : ![...jsonFiles, ...data, header].includes(file);
  const [code, ...others] = dropped.filter(isShader);
  if (others.length > 0 || jobs.length > 1 || states.length > 1) {
    throw new Error("Open one shader at a time, with its .state.json, .header, .fetch.bin or job if it has one.");
  }
  if (job && code === undefined && baseName(String(job.shader)) !== current.name) {
    throw new Error(`The job is for ${job.shader}. Open the two together.`);
  }
  const base: Source = code === undefined ? current : { name: code.name, code: await bytesIn(code), state: {} };
  const state = isObject(job?.state) ? job.state : states[0];
  const contents = await Promise.all(data.map(async (file) => [file.name, await bytesIn(file)] as const));
  return {
    ...base,
    ...(state && { state }),
    ...(header && { header: await bytesIn(header) }),
    ...(job && { job, entry: typeof job.entry === "string" ? job.entry : undefined }),
    files: [...contents, ...(base.files ?? []).filter(([name]) => !data.some((file) => file.name === name))],
  };
}
