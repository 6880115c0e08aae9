import { availableParallelism } from "node:os";
import { join, relative, resolve } from "node:path";
import { SingleBar } from "cli-progress";
import { parseJson } from "../../formats/json.js";
import { isWithin, realPath } from "../../runtime/confined-folder.js";
import { isFile, makeFolder, readFile, statOf } from "../../runtime/files.js";
import { findShaderFiles, readStateFile, STATE_SUFFIX } from "../../runtime/shader-files.js";
import { badUsage, blaming } from "../../support/errors.js";
import { targetNamed } from "../../targets/index.js";
import type { Failure } from "../failure.js";
import { describeFailure } from "../failure.js";
import { type CompileFlags, plainOptions } from "../flags.js";
import { mayReplace, overInput, writeOutputs } from "../outputs.js";
import { ownSource } from "../own-source.js";
import { inform, isQuiet, jsonText, note } from "../terminal.js";
import { WorkerPool } from "../worker-pool.js";
import { digestOf } from "./cache.js";
import type { FileResult, FolderSettings } from "./compile-file.js";
import { startsAsShader, withoutOutput } from "./compile-file.js";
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
  const ours = [settings.output, settings.cache, flags.report, flags.html].flatMap((path) =>
    path && statOf(path) ? realPath(resolve(path)) : [],
  );
  const found = walk(settings.input, ours).filter(({ path }) => !isCompanion(settings.input, path));
  const files = await compileAll(found, settings, flags);
  sweepTemporaries(settings.output);
  if (settings.cache && !isWithin(settings.output, settings.cache)) sweepTemporaries(settings.cache);

  const report = buildReport(files, performance.now() - start, earlier);
  writeOutputs([
    [flags.report, flags.report === undefined ? "" : jsonText(report)],
    [flags.html, flags.html === undefined ? "" : reportPage(report)],
  ]);
  printFailures(input, files);
  for (const { path, reason } of files) if (reason) inform(`skipped ${join(input, path)}: ${reason}`);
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
  return findShaderFiles(join(root, path)).ps5Header === join(root, path);
}

async function compileAll(
  found: readonly Found[],
  settings: FolderSettings,
  flags: CompileFlags,
): Promise<FileReport[]> {
  const threads = flags.jobs ?? availableParallelism();
  const pool = new WorkerPool<string, FileResult>({
    role: "folder",
    settings,
    threads,
    timeLimitMs: 1000 * flags.timeLimit,
  });
  const format = "{bar} {value}/{total} files, {failed} failed, {eta_formatted} left";
  const bar = process.stderr.isTTY && !isQuiet() ? new SingleBar({ format, clearOnComplete: true }) : undefined;
  const files: FileReport[] = new Array(found.length);
  const ledger = new Ledger(settings.output, targetNamed(flags.target).name);
  let failed = 0;
  let cacheFailure: Failure | undefined;
  bar?.start(found.length, 0, { failed });
  // All the lanes draw from one iterator.
  const queue = found.entries();
  const lane = async (): Promise<void> => {
    for (const [index, { path, error }] of queue) {
      const result = error
        ? withoutOutput(path, error)
        : await pool.run(path).catch((cause) => withoutOutput(path, cause));
      files[index] = result.row;
      ledger.update(result.row.path, result.written);
      cacheFailure ??= result.cacheFailure;
      if (files[index].error) failed++;
      bar?.increment({ failed });
    }
  };
  try {
    await Promise.all(Array.from({ length: threads }, lane));
  } finally {
    bar?.stop();
    await pool.close();
  }
  ledger.save();
  if (cacheFailure) inform(`the cache is not kept: ${cacheFailure.file}: ${cacheFailure.message}`);
  return files;
}

function printFailures(input: string, files: readonly FileReport[]): void {
  const failed = files.filter(({ error }) => error);
  for (const { path, error } of failed.slice(0, FAILURES_SHOWN)) {
    process.stderr.write(`wavelift: ${describeFailure({ ...error!, file: error!.file ?? join(input, path) })}\n`);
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
