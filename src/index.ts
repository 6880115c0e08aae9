/** The public API. It runs anywhere, and needs neither Node nor native code. */

export { compile } from "./api/compile.js";
export {
  compilePipeline,
  type Pipeline,
  type PipelineOptions,
  type PipelineResult,
  type PipelineStage,
} from "./api/compile-pipeline.js";
export { compileToWgsl, type WgslOptions, type WgslResult } from "./api/compile-wgsl.js";
export { type DecompileOptions, decompile } from "./api/decompile.js";
export {
  type LowerCallsOptions,
  type LowerCallsResult,
  lowerCalls,
  type RayHitGroup,
  type RayPipeline,
  type RayShader,
  type SplitCallsOptions,
  type SplitCallsResult,
  splitCalls,
} from "./api/lower-calls.js";
export type { CompileOptions, CompileResult, Replacement, Stats } from "./api/options.js";
export { type WarmUpOptions, warmUp } from "./api/warm-up.js";
export {
  type ShaderBuffer,
  ShaderBuilder,
  type ShaderCase,
  type ShaderLabel,
  type ShaderVariable,
} from "./builder/shader-builder.js";
export type { ShaderValue, ValueInput, ValueType } from "./builder/value.js";
export { type DrawPlan, planDraw } from "./host/computed-draw.js";
export { resolveBindings } from "./host/resolve.js";
export type {
  BindingPlace,
  CallLayout,
  FrameSlot,
  LinkedLayout,
  RayStage,
  ShaderLayout,
  SplitLayout,
} from "./shader-calls/layout.js";
export { packTables, type TableContents, type TableRecord } from "./shader-calls/tables.js";
export type { FlowBlock } from "./structure/graph.js";
export type { Structurizer } from "./structure/index.js";
export {
  dumpTree,
  type GraphInput,
  graphToDot,
  type StructurizeOptions,
  type StructurizeResult,
  structurize,
  treeToDot,
} from "./structure/structurize.js";
export type {
  Condition,
  IfStatement,
  LoopStatement,
  Statement,
  SwitchCase,
  SwitchStatement,
} from "./structure/tree.js";
export { type ErrorDetails, type ErrorKind, WaveliftError } from "./support/errors.js";
export type { WgslBinding } from "./targets/wgsl/emit.js";
export type { WgslVarying } from "./targets/wgsl/module.js";
