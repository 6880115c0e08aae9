/** A folder's report. `schemas/report.schema.json` is generated from these types. */
import * as z from "zod/mini";
import { VERSION } from "../../api/version.js";
import { conform } from "../../formats/json.js";
import type { Stage } from "../../guests/state.js";
import type { StoredAssumption } from "../../host/assumptions.js";
import type { WaveMode } from "../../host/reflection.js";
import type { Failure } from "../failure.js";

export type Status = "ok" | "failed" | "skipped";

/** One entry of a file. */
export interface ShaderReport {
  entry: string;
  /** Why it has no output. With this, the fields below are absent. */
  error?: Failure;
  /** From the output folder. */
  output?: string;
  /** What a replacement has in its name. */
  hash?: string;
  /** The edited shader that the output is made of. */
  replacement?: string;
  stage?: Stage;
  instructions?: number;
  outputBytes?: number;
  waveMode?: WaveMode;
  assumptions?: StoredAssumption[];
}

export interface FileReport {
  /** From the input folder, with forward slashes. */
  path: string;
  /** A file has failed if any of its shaders has. One that is no shader is skipped. */
  status: Status;
  /** The file's own failure, or else the gravest of its shaders'. */
  error?: Failure;
  /** Why it was skipped. */
  reason?: string;
  format?: string;
  isa?: string;
  /** The result came from the cache. */
  cached: boolean;
  /** 0 where it was cached. */
  compileMs: number;
  shaders: ShaderReport[];
}

/** Something that several files have in common. */
export interface Group {
  name: string;
  /** How many shaders. */
  shaders: number;
  paths: string[];
}

/** What changed since an earlier report, as paths. */
export interface Difference {
  fixed: string[];
  broken: string[];
  added: string[];
  removed: string[];
  /** Files that compile in both, to outputs of other sizes. */
  resized: { path: string; before: number; after: number }[];
}

export interface Report {
  version: 1;
  /** The version of wavelift that wrote it. */
  compiler: string;
  /** Files by status. `compiled` and `cached` divide those that were not skipped. */
  counts: Record<Status | "compiled" | "cached", number>;
  /** Guest instructions of the shaders that this run compiled afresh. */
  instructions: number;
  /** The time that took, summed over the workers. */
  compileMs: number;
  wallMs: number;
  outputBytes: number;
  /** By cause, the commonest first, as are the three lists below. */
  failures: Group[];
  /** Every instruction that cannot be translated, with the shaders that it blocks. */
  unsupportedInstructions: Group[];
  /** By the field and the value that was assumed. */
  assumptions: Omit<Group, "paths">[];
  waveModes: Omit<Group, "paths">[];
  difference?: Difference;
  files: FileReport[];
}

/** As much of an earlier report as comparing needs. */
const earlierSchema = z.object({
  version: z.literal(1),
  files: z.array(
    z.object({
      path: z.string(),
      status: z.string(),
      shaders: z.array(z.object({ outputBytes: z.optional(z.number()) })),
    }),
  ),
});
export type EarlierReport = z.output<typeof earlierSchema>;

export function parseEarlierReport(json: unknown): EarlierReport {
  return conform(earlierSchema, json, "the earlier report");
}

export function buildReport(files: FileReport[], wallMs: number, earlier?: EarlierReport): Report {
  const count = (test: (file: FileReport) => boolean): number => files.filter(test).length;
  const fresh = files.filter(({ status, cached }) => status !== "skipped" && !cached);
  const withoutPaths = (groups: Group[]): Omit<Group, "paths">[] =>
    groups.map(({ name, shaders }) => ({ name, shaders }));
  return {
    version: 1,
    compiler: VERSION,
    counts: {
      ok: count(({ status }) => status === "ok"),
      failed: count(({ status }) => status === "failed"),
      skipped: count(({ status }) => status === "skipped"),
      compiled: fresh.length,
      cached: count(({ cached }) => cached),
    },
    instructions: sum(fresh, ({ shaders }) => sum(shaders, ({ instructions }) => instructions)),
    compileMs: sum(fresh, ({ compileMs }) => compileMs),
    wallMs,
    outputBytes: sum(files, outputBytesOf),
    failures: group(files, (file) => failuresOf(file).map(causeOf)),
    unsupportedInstructions: group(files, (file) => failuresOf(file).flatMap(blockers)),
    assumptions: withoutPaths(
      group(files, ({ shaders }) => shaders.flatMap(({ assumptions = [] }) => assumptions.map(assumptionName))),
    ),
    waveModes: withoutPaths(group(files, ({ shaders }) => shaders.flatMap(({ waveMode }) => waveMode ?? []))),
    difference: earlier && difference(earlier.files, files),
    files,
  };
}

export function outputBytesOf(file: EarlierReport["files"][number]): number {
  return sum(file.shaders, ({ outputBytes }) => outputBytes);
}

function sum<Item>(items: readonly Item[], value: (item: Item) => number | undefined): number {
  return items.reduce((total, item) => total + (value(item) ?? 0), 0);
}

function failuresOf({ error, shaders }: FileReport): Failure[] {
  const failures = shaders.flatMap((shader) => shader.error ?? []);
  return failures.length === 0 && error ? [error] : failures;
}

/** Messages that differ only in their numbers have one cause. */
function causeOf({ kind, message }: Failure): string {
  return `${kind}: ${message.replace(/\b(0x[0-9a-f]+|\d+)\b/gi, "N")}`;
}

function blockers({ kind, instruction, otherInstructions = [] }: Failure): string[] {
  return kind === "unsupported" && instruction ? [...new Set([instruction, ...otherInstructions])] : [];
}

function assumptionName({ field, value }: StoredAssumption): string {
  return `${field} = ${JSON.stringify(value)}`;
}

/** `namesOf` gives a name once for each of the file's shaders that it applies to. */
function group(files: readonly FileReport[], namesOf: (file: FileReport) => string[]): Group[] {
  const groups = new Map<string, Group>();
  for (const file of files) {
    for (const name of namesOf(file)) {
      const found = groups.get(name) ?? { name, shaders: 0, paths: [] };
      groups.set(name, found);
      found.shaders++;
      if (found.paths.at(-1) !== file.path) found.paths.push(file.path);
    }
  }
  return [...groups.values()].sort((a, b) => b.shaders - a.shaders || (a.name < b.name ? -1 : 1));
}

function difference(earlier: EarlierReport["files"], files: readonly FileReport[]): Difference {
  const unseen = new Map(earlier.map((file) => [file.path, file]));
  const changes: Difference = { fixed: [], broken: [], added: [], removed: [], resized: [] };
  for (const file of files) {
    const { path } = file;
    const old = unseen.get(path);
    unseen.delete(path);
    if (!old) changes.added.push(path);
    else if ((old.status === "ok") !== (file.status === "ok"))
      changes[file.status === "ok" ? "fixed" : "broken"].push(path);
    else if (file.status === "ok" && outputBytesOf(old) !== outputBytesOf(file)) {
      changes.resized.push({ path, before: outputBytesOf(old), after: outputBytesOf(file) });
    }
  }
  return { ...changes, removed: [...unseen.keys()] };
}
