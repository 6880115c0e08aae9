/** The public API. It runs anywhere, and needs neither Node nor native code. */

export type { WgslBinding } from "./back/wgsl/emit.js";
export type { WgslVarying } from "./back/wgsl/target.js";
export {
  type ShaderBuffer,
  ShaderBuilder,
  type ShaderCase,
  type ShaderLabel,
  type ShaderVariable,
} from "./builder/shader-builder.js";
export type { ShaderValue, ValueInput, ValueType } from "./builder/value.js";
export { compile } from "./compile.js";
export { compileToWgsl, type WgslOptions, type WgslResult } from "./compile-wgsl.js";
export { type DecompileOptions, decompile } from "./decompile.js";
export { type ErrorDetails, type ErrorKind, WaveliftError } from "./errors.js";
export { resolveBindings } from "./host/resolve.js";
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
} from "./lower-calls.js";
export type { CompileOptions, CompileResult, Stats } from "./options.js";
export type {
  BindingPlace,
  CallLayout,
  FrameSlot,
  LinkedLayout,
  RayStage,
  ShaderLayout,
  SplitLayout,
} from "./passes/shader-calls/layout.js";
export { packTables, type TableContents, type TableRecord } from "./passes/shader-calls/tables.js";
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
