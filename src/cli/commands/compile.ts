import { join } from "node:path";
import { statOf } from "../../runtime/files.js";
import { badUsage, blaming } from "../../support/errors.js";
import { TARGETS } from "../../targets/index.js";
import { type CompileFlags, PassWatcher, plainOptions } from "../flags.js";
import { loadInput, readInput } from "../input.js";
import { writeOutputs } from "../outputs.js";
import { isPipelineFile, readPipeline } from "../pipeline-file.js";
import { recompile, recompilePipeline } from "../targets.js";
import { describeAssumption, inform, jsonText } from "../terminal.js";

export async function compileCommand(input: string, flags: CompileFlags): Promise<void> {
  if (input !== "-" && statOf(input)?.isDirectory()) {
    refuseFlags(flags, ["reflect", "stats", "printAfter", "timePasses"], "one shader");
    return (await import("../folder/compile-folder.js")).compileFolder(input, flags);
  }
  const watcher = new PassWatcher(flags);
  const file = readInput(input);
  if (isPipelineFile(input, file.code)) return compilePipelineFile(input, file.code, flags, watcher);
  const shader = loadInput(input, flags, file);
  refuseFlags(flags, ["report", "html", "compare", "withReflection"], "a folder");
  const target = flags.target ?? TARGETS.find(({ extension }) => flags.output.toLowerCase().endsWith(extension))?.name;
  const options = { ...plainOptions(flags), target, afterPass: watcher.afterPass };
  const result = blaming(input, () => recompile(shader, options));
  writeOutputs([
    [flags.output, result.code],
    [flags.reflect, jsonText(result.reflection)],
    [flags.stats, jsonText(result.stats)],
  ]);
  if (flags.replace !== undefined) inform(`replaced by ${result.stats.replacement ?? "nothing: no file has its hash"}`);
  for (const assumption of result.assumptions) inform(describeAssumption(assumption));
  watcher.reportTimes();
}

function compilePipelineFile(path: string, bytes: Uint8Array, flags: CompileFlags, watcher: PassWatcher): void {
  refuseFlags(flags, ["report", "html", "compare"], "a folder");
  refuseFlags(flags, ["stage", "state", "entry"], "one shader");
  const folder = flags.output;
  const isFile = statOf(folder)?.isDirectory() === false || TARGETS.some(({ extension }) => folder.endsWith(extension));
  if (folder === "-" || isFile) {
    throw badUsage("a pipeline gives a file for each stage", { advice: "Name a folder with -o." });
  }
  const options = { ...plainOptions(flags), target: flags.target, afterPass: watcher.afterPass };
  const { stages, reflection } = blaming(path, () => recompilePipeline(readPipeline(path, bytes, flags), options));
  writeOutputs([
    ...stages.map(({ file, code }) => [join(folder, file), code] as const),
    [flags.reflect ?? join(folder, "reflection.json"), jsonText(reflection)],
    [flags.stats, jsonText(stages.map(({ stats }) => stats))],
  ]);
  for (const { file, assumptions } of stages) {
    for (const assumption of assumptions) inform(`${file}: ${describeAssumption(assumption)}`);
  }
  watcher.reportTimes();
}

function refuseFlags<Flags>(flags: Flags, names: readonly (keyof Flags & string)[], purpose: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (!given) return;
  const flag = given.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw badUsage(`--${flag} is for compiling ${purpose}`, { advice: "See wavelift compile --help." });
}
