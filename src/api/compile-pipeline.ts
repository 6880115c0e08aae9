/** The stages of a draw, compiled together. See docs/pipelines.md. */
import { type CompiledStage, compileStages } from "../driver/index.js";
import { type LoadOptions, loadShader } from "../driver/load.js";
import { reflectPipeline } from "../driver/reflect.js";
import type { PipelineReflection, Reflection } from "../host/reflection.js";
import type { PipelineState } from "../link/state.js";
import { badInput, blaming } from "../support/errors.js";
import { SPIRV_TARGET } from "../targets/spirv/index.js";
import type { Target } from "../targets/target.js";
import { compiledOf } from "./compile.js";
import type { CompileOptions, CompileResult } from "./options.js";

export interface PipelineStage extends LoadOptions, Pick<CompileOptions, "name" | "entry"> {
  /** Any file that `compile` takes. */
  shader: Uint8Array;
}

/** A pipeline file, with bytes for its paths. */
export interface Pipeline {
  /** In the hardware's order. */
  stages: readonly PipelineStage[];
  state?: PipelineState;
}

export type PipelineOptions = Omit<CompileOptions, "name" | "state" | "entry">;

export interface PipelineResult {
  /** The host's stages, which need not be as many as the guest's. They are in the order of the reflection's. */
  stages: (CompileResult & { name: string })[];
  reflection: PipelineReflection;
}

/**
 * Recompiles and links the stages of a pipeline.
 *
 * @throws WaveliftError as `compile` does, and where the stages cannot follow one another or are of several guests.
 */
export function compilePipeline(pipeline: Pipeline, options: PipelineOptions = {}): PipelineResult {
  const { stages, reflection } = compilePipelineTo(SPIRV_TARGET, pipeline, options, (output) => output.reflection);
  return {
    stages: stages.map((stage) => {
      const { module, state, ...result } = compiledOf(stage);
      return { name: stage.compilation.linked.name, ...result };
    }),
    reflection,
  };
}

export function compilePipelineTo<Output>(
  target: Target<Output>,
  pipeline: Pipeline,
  options: PipelineOptions,
  reflectionOf: (output: Output) => Reflection,
): { stages: CompiledStage<Output>[]; reflection: PipelineReflection } {
  if (!pipeline.stages?.length) throw badInput('a pipeline needs "stages", with a shader in each');
  const sources = pipeline.stages.map(({ shader, name, entry, state, ...beside }, index) => {
    const label = name ?? `stages[${index}]`;
    const whole = { ...state, pipeline: { ...state?.pipeline, ...pipeline.state } };
    const loaded = blaming(label, () => loadShader(shader, name, { ...beside, state: whole }));
    return { shader: loaded, options: { ...options, entry }, name: label };
  });
  const stages = compileStages(sources, target, "pipeline");
  const reflected = stages.map(({ compilation: c, output }) => ({ c, reflection: reflectionOf(output) }));
  return { stages, reflection: reflectPipeline(reflected) };
}
