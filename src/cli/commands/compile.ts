import { statOf } from "../../runtime/files.js";
import { badUsage, blaming } from "../../support/errors.js";
import { TARGETS } from "../../targets/index.js";
import { type CompileFlags, PassWatcher, plainOptions } from "../flags.js";
import { loadInput } from "../input.js";
import { writeOutputs } from "../outputs.js";
import { recompile } from "../targets.js";
import { describeAssumption, inform, jsonText } from "../terminal.js";

export async function compileCommand(input: string, flags: CompileFlags): Promise<void> {
  if (input !== "-" && statOf(input)?.isDirectory()) {
    refuseFlags(flags, ["reflect", "stats", "printAfter", "timePasses"], "one shader");
    return (await import("../folder/compile-folder.js")).compileFolder(input, flags);
  }
  const watcher = new PassWatcher(flags);
  const shader = loadInput(input, flags);
  refuseFlags(flags, ["report", "html", "compare", "withReflection"], "a folder");
  const target = flags.target ?? TARGETS.find(({ extension }) => flags.output.toLowerCase().endsWith(extension))?.name;
  const options = { ...plainOptions(flags), target, afterPass: watcher.afterPass };
  const result = blaming(input, () => recompile(shader, options));
  writeOutputs([
    [flags.output, result.code],
    [flags.reflect, jsonText(result.reflection)],
    [flags.stats, jsonText(result.stats)],
  ]);
  for (const assumption of result.assumptions) inform(describeAssumption(assumption));
  watcher.reportTimes();
}

function refuseFlags<Flags>(flags: Flags, names: readonly (keyof Flags & string)[], purpose: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (!given) return;
  const flag = given.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw badUsage(`--${flag} is for compiling ${purpose}`, { advice: "See wavelift compile --help." });
}
