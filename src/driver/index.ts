/** The one driver: takes the stages of a pipeline from any guests to any target. */

import { verifyLowered, verifyModule } from "../analysis/verify.js";
import { type CompileOptions, STATS_VERSION, type Stats } from "../api/options.js";
import type { LoadedShader } from "../guests/guest.js";
import { orderBlocks } from "../ir/cfg.js";
import { printModule } from "../ir/print.js";
import { withBudgets } from "../support/budgets.js";
import { badUsage, blaming } from "../support/errors.js";
import { SPIRV_TARGET, type SpirvTargetOutput } from "../targets/spirv/index.js";
import type { Target } from "../targets/target.js";
import { Compilation, type Pass, type StageSource } from "./compilation.js";
import { passesAfterLinking, passesBeforeLinking, targetPasses } from "./passes.js";
import { type Joining, leaveRoom, linkStages, planStages } from "./pipeline.js";
import { checkNeighbours, replaceStage } from "./replacement.js";

export interface CompiledStage<Output> {
  output: Output;
  stats: Omit<Stats, "words">;
  compilation: Compilation;
}

/**
 * Every stage is per-thread code before any gets its resources, which is where they are linked. Gives the host's stages,
 * in the order in which they run.
 */
export function compileStages<Output, Subject>(
  sources: readonly StageSource[],
  target: Target<Output, Subject>,
  joining: Joining,
): CompiledStage<Output>[] {
  const start = performance.now();
  const lifted = planStages(sources, target.defaultHost, joining);
  for (const c of lifted) blaming(c.name, () => applyPasses(c, passesBeforeLinking(c.shader.guest), c));
  const stages = linkStages(lifted, joining);
  const compiled = stages.map((c, index) =>
    blaming(c.name, () => {
      if (c.linked.isOpen) applyPasses(c, [LINKED], c);
      leaveRoom(c, stages.slice(0, index));
      applyPasses(c, passesAfterLinking(c.shader.guest), c);
      if (c.options.verifyEach) verifyLowered(c.module, c.shader.guest.ops ?? {});
      const subject = target.start(c);
      applyPasses(c, targetPasses(target, c), subject);
      const output = watched(c, "emit", () => target.emit(subject));
      return { output: c.replacement ? replaced(c, target, output) : output, stats: statsOf(c, start), compilation: c };
    }),
  );
  if (stages.some((c) => c.replacement)) checkNeighbours(stages);
  return compiled;
}

function replaced<Output>(c: Compilation, target: unknown, output: Output): Output {
  if (target !== SPIRV_TARGET) throw badUsage("replacements are for SPIR-V output", { file: c.replacement!.name });
  return replaceStage(c, output as SpirvTargetOutput, (source) => compileStage(source, SPIRV_TARGET)) as Output;
}

/** Linking works on all the stages at once. This shows what it has made of one. */
const LINKED: Pass = { name: "link", run: (c) => orderBlocks(c.fn) };

/** One stage is a pipeline of one. */
export function compileStage<Output, Subject>(
  source: StageSource,
  target: Target<Output, Subject>,
): CompiledStage<Output> {
  return compileStages([source], target, "alone")[0]!;
}

/** Runs the passes for SPIR-V output up to the one named `last`, for a look at the IR. */
export function runPasses(shader: LoadedShader, options: CompileOptions, last = "structure"): Compilation {
  const c = new Compilation({ shader, options }, SPIRV_TARGET.defaultHost);
  const { guest } = shader;
  const passes = [...passesBeforeLinking(guest), ...passesAfterLinking(guest), ...targetPasses(SPIRV_TARGET, c)];
  applyPasses(c, passes.slice(0, passes.findIndex(({ name }) => name === last) + 1 || passes.length), c);
  return c;
}

function applyPasses<Subject>(c: Compilation, passes: readonly Pass<Subject>[], subject: Subject): void {
  for (const pass of passes) {
    if (!(pass.when?.(subject) ?? true)) continue;
    watched(c, pass.name, () => pass.run(subject));
    if (c.options.verifyEach) verifyModule(c.module, pass.name, pass.ordered);
  }
}

function watched<Result>(c: Compilation, name: string, run: () => Result): Result {
  const { afterPass } = c.options;
  const start = afterPass ? performance.now() : 0;
  const result = withBudgets(c.spentBudgets, run);
  afterPass?.(name, performance.now() - start, () => printModule(c.module));
  return result;
}

function statsOf(c: Compilation, start: number): Omit<Stats, "words"> {
  return {
    version: STATS_VERSION,
    instructions: c.lifted.instructions,
    blocks: c.structured.blocks,
    structurizer: c.options.structurizer ?? "auto",
    guards: c.structured.guards,
    waveMode: c.waves?.mode ?? "lane",
    spentBudgets: [...c.spentBudgets].sort(),
    compileMs: performance.now() - start,
    ...(c.replacement && { replacement: c.replacement.name }),
  };
}
