import { availableParallelism } from "node:os";
import { join, relative, resolve } from "node:path";
import { SingleBar } from "cli-progress";
import { parseJson } from "../../formats/json.js";
import { isWithin, realPath } from "../../runtime/confined-folder.js";
import { isFile, makeFolder, readFile, statOf } from "../../runtime/files.js";
import { isHeader, readStateFile, STATE_SUFFIX } from "../../runtime/shader-files.js";
import { badUsage, blaming } from "../../support/errors.js";
import { targetNamed } from "../../targets/index.js";
import type { Failure } from "../failure.js";
import { describeFailure } from "../failure.js";
import { type CompileFlags, plainOptions } from "../flags.js";
import { mayReplace, overInput, writeOutputs } from "../outputs.js";
import { ownSource } from "../own-source.js";
import { inform, isQuiet, jsonText, note } from "../terminal.js";
import { WorkerPool } from "../worker-pool.js";
import { Cache, digestOf } from "./cache.js";
import type { FileResult, FolderSettings, FolderTask } from "./compile-file.js";
import { gravest, startsAsShader, withoutOutput } from "./compile-file.js";
import { Ledger } from "./ledger.js";
import { reportPage } from "./page.js";
import { buildReport, type EarlierReport, type FileReport, parseEarlierReport, type Report } from "./report.js";
import { type Found, sweepTemporaries, walk } from "./walk.js";

const CACHE_FOLDER = ".wavelift-cache";
const FAILURES_SHOWN = 20;

export async function compileFolder(input: string, flags: CompileFlags): Promise<void> {
  const start = performance.now();
  const settings = settingsOf(input, flags);
  const earlier = flags.compare === undefined ? undefined : readEarlier(flags.compare);
  protectInputs(settings.input, flags);
  makeFolder(settings.output);
  const ours = [settings.output, settings.cache, flags.report, flags.html, flags.replace].flatMap((path) =>
    path && statOf(path) ? realPath(resolve(path)) : [],
  );
  const found = walk(settings.input, ours).filter(({ path }) => !isCompanion(settings.input, path));
  const files = await compileAll(found, settings, flags);
  sweepTemporaries(settings.output);
  if (settings.cache && !isWithin(settings.output, settings.cache)) sweepTemporaries(settings.cache);
  if (settings.cache) new Cache(settings.cache).trim(flags.cacheLimit * 2 ** 20);

  const report = buildReport(files, performance.now() - start, earlier);
  writeOutputs([
    [flags.report, flags.report === undefined ? "" : jsonText(report)],
    [flags.html, flags.html === undefined ? "" : reportPage(report)],
  ]);
  printFailures(input, files);
  for (const { path, reason } of files) if (reason) inform(`skipped ${join(input, path)}: ${reason}`);
  const used = new Set(
    files.flatMap(({ shaders }) => shaders.flatMap(({ replacement, error }) => replacement ?? error?.file)),
  );
  for (const { name } of settings.options.replacements?.values() ?? [])
    if (!used.has(name)) note(`${name} replaces nothing: no shader has its hash`);
  inform(summary(report));
  process.exitCode = files.reduce((highest, { error }) => Math.max(highest, error?.exitCode ?? 0), 0);
}

function settingsOf(folder: string, flags: CompileFlags): FolderSettings {
  const [input, output] = [folder, flags.output].map((path) => realPath(resolve(path))) as [string, string];
  if (flags.output === "-" || isWithin(output, input)) {
    throw badUsage("the output of a folder needs a folder of its own", {
      advice: "Name one that does not hold the input.",
    });
  }
  const { isa, stage, state, allow, cache = join(output, CACHE_FOLDER) } = flags;
  // A fault in the state that all files share is reported once.
  if (state !== undefined) readStateFile(state, allow);
  return {
    input,
    output,
    cache: cache === false ? undefined : resolve(cache),
    build: digestOf([ownSource()]).toString("hex"),
    flags: { isa, stage, state, allow },
    options: { ...plainOptions(flags), target: flags.target },
    withReflection: flags.withReflection ?? false,
  };
}

function readEarlier(path: string): EarlierReport {
  return blaming(path, () => parseEarlierReport(parseJson(readFile(path, Infinity), Infinity)));
}

/** The walk leaves the reports out, so one that names a shader or its state would replace it unseen. */
function protectInputs(input: string, { report, html, compare }: CompileFlags): void {
  if (compare !== undefined) mayReplace(compare);
  for (const path of [report, html]) {
    const file = path !== undefined && isFile(path) ? realPath(resolve(path)) : undefined;
    if (file && isWithin(input, file) && (startsAsShader(file) || isCompanion(input, relative(input, file))))
      throw overInput(path!);
  }
}

/** A state or a header is read with its shader, and gets no row of its own. */
function isCompanion(root: string, path: string): boolean {
  if (path.endsWith(STATE_SUFFIX)) return isFile(join(root, path.slice(0, -STATE_SUFFIX.length)));
  return isHeader(join(root, path));
}

async function compileAll(
  found: readonly Found[],
  settings: FolderSettings,
  flags: CompileFlags,
): Promise<FileReport[]> {
  const threads = flags.jobs ?? availableParallelism();
  const pool = new WorkerPool<FolderTask, FileResult>({
    role: "folder",
    settings,
    threads,
    timeLimitMs: 1000 * flags.timeLimit,
  });
  const format = "{bar} {value}/{total}, {failed} failed, {eta_formatted} left";
  const bar = process.stderr.isTTY && !isQuiet() ? new SingleBar({ format, clearOnComplete: true }) : undefined;
  let failed = 0;
  let cacheFailure: Failure | undefined;
  const runAll = async (tasks: readonly (Found & FolderTask)[]): Promise<FileResult[]> => {
    const results: FileResult[] = new Array(tasks.length);
    // All the lanes draw from one iterator.
    const queue = tasks.entries();
    const lane = async (): Promise<void> => {
      for (const [index, { path, member, error }] of queue) {
        const result = error
          ? withoutOutput(path, error)
          : await pool.run({ path, member }).catch((cause) => withoutOutput(path, cause));
        results[index] = result;
        cacheFailure ??= result.cacheFailure;
        if (result.row.error) failed++;
        bar?.increment({ failed });
      }
    };
    await Promise.all(Array.from({ length: threads }, lane));
    return results;
  };
  let results: FileResult[];
  bar?.start(found.length, 0, { failed });
  try {
    results = await runAll(found);
    const tasks = results.flatMap(({ members = [] }, at) =>
      members.map((member) => ({ path: found[at]!.path, member })),
    );
    bar?.setTotal(found.length + tasks.length);
    const parts = (await runAll(tasks)).values();
    for (const result of results)
      for (const member of result.members ?? []) addMember(result, member, parts.next().value!);
  } finally {
    bar?.stop();
    await pool.close();
  }
  const ledger = new Ledger(settings.output, targetNamed(flags.target).name);
  for (const { row, written } of results) ledger.update(row.path, written);
  ledger.save();
  if (cacheFailure) inform(`the cache is not kept: ${cacheFailure.file}: ${cacheFailure.message}`);
  return results.map(({ row }) => row);
}

function addMember({ row, written }: FileResult, entry: string, part: FileResult): void {
  row.shaders.push(part.row.shaders[0] ?? { entry, error: part.row.error });
  row.error = gravest([row, part.row]);
  if (row.error) row.status = "failed";
  row.cached &&= part.row.cached;
  row.compileMs += part.row.compileMs;
  Object.assign(written, part.written);
}

function printFailures(input: string, files: readonly FileReport[]): void {
  const failed = files.flatMap(({ path, error, shaders }) => {
    const file = join(input, path);
    if (shaders.length < 2) return error ? [{ ...error, file: error.file ?? file }] : [];
    return shaders.flatMap((shader) => (shader.error ? [{ ...shader.error, file: `${file}: ${shader.entry}` }] : []));
  });
  for (const failure of failed.slice(0, FAILURES_SHOWN)) {
    process.stderr.write(`wavelift: ${describeFailure(failure)}\n`);
  }
  if (failed.length > FAILURES_SHOWN)
    note(`${failed.length - FAILURES_SHOWN} more failed; --report and --html list them all`);
}

function summary({ counts, wallMs, difference }: Report): string {
  const changes = difference
    ? `; ${difference.fixed.length} fixed and ${difference.broken.length} broken since the earlier report`
    : "";
  const work = `${counts.compiled} compiled, ${counts.cached} from the cache, in ${(wallMs / 1000).toFixed(1)} s`;
  return `${counts.ok} ok, ${counts.failed} failed, ${counts.skipped} skipped (${work})${changes}`;
}
