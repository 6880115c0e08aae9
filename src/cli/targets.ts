import { compilePipelineTo, type Pipeline, type PipelineOptions } from "../api/compile-pipeline.js";
import type { CompileOptions, CompileResult, Stats } from "../api/options.js";
import { type CompiledStage, compileStage } from "../driver/index.js";
import type { LoadedShader } from "../guests/guest.js";
import type { PipelineReflection } from "../host/reflection.js";
import { badUsage } from "../support/errors.js";
import { targetNamed } from "../targets/index.js";
import { SPIRV_TARGET } from "../targets/spirv/index.js";
import type { FileTarget } from "../targets/target.js";

/** A recompiled shader, as the files that hold it. */
export interface Recompiled extends Omit<CompileResult, "spirv" | "stats"> {
  code: Uint8Array;
  stats: Omit<Stats, "words">;
}

type TargetOption = { target?: string };

export function recompile(shader: LoadedShader, options: CompileOptions & TargetOption): Recompiled {
  const target = chosenTarget(options);
  return filesOf(target, compileStage({ shader, options }, target));
}

export function recompilePipeline(
  pipeline: Pipeline,
  options: PipelineOptions & TargetOption,
): { stages: (Recompiled & { file: string })[]; reflection: PipelineReflection } {
  const target = chosenTarget(options);
  const { stages, reflection } = compilePipelineTo(
    target,
    pipeline,
    options,
    (output) => target.files(output).reflection,
  );
  const named = stages.map((stage) => ({
    ...filesOf(target, stage),
    file: stage.compilation.linked.name + target.extension,
  }));
  return { stages: named, reflection };
}

function chosenTarget({ target: name, debugInfo }: PipelineOptions & TargetOption): FileTarget {
  const target = targetNamed(name);
  if (!debugInfo || target === SPIRV_TARGET) return target;
  throw badUsage("debug information is for SPIR-V output", { advice: "Use decompile --offsets." });
}

function filesOf(target: FileTarget, { output, stats, compilation }: CompiledStage<unknown>): Recompiled {
  const { code, reflection } = target.files(output);
  return {
    code,
    reflection,
    stats: { ...stats, ...(target === SPIRV_TARGET && { words: code.length / 4 }) },
    assumptions: compilation.assumptions,
  };
}
