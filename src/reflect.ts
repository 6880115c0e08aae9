/** Gathers the reflection from what the passes found and what the back end declared. */
import type { SpirvOutput } from "./back/spirv/emit.js";
import type { Compilation } from "./compilation.js";
import {
  type EntryPointReflection,
  REFLECTION_VERSION,
  type Reflection,
  type ResourceLayout,
} from "./host/reflection.js";
import type { EntryPoint } from "./ir/module.js";
import { ExecutionMode } from "./spirv/enums.js";
import type { Size3 } from "./state.js";

/** By execution model. */
const MODES = ["vert", "tesc", "tese", "geom", "frag"] as const;

export function reflect(c: Compilation, _output: SpirvOutput): Reflection {
  return {
    version: REFLECTION_VERSION,
    isa: c.shader.isa,
    stage: c.state.stage,
    entryPoints: c.module.entryPoints.map(reflectEntryPoint),
    inputs: [],
    outputs: [],
    ...(c.layout ?? emptyLayout()),
    needs: c.needs,
    waveMode: c.waveMode,
    waveModeReason: c.waveModeReason,
    assumptions: c.assumptions,
  };
}

function reflectEntryPoint({ name, model, modes }: EntryPoint): EntryPointReflection {
  const size = modes.find((mode) => mode.kind === ExecutionMode.LocalSize)?.operands as Size3 | undefined;
  return { name, mode: MODES[model] ?? "comp", ...(size && { workgroup_size: size }) };
}

function emptyLayout(): ResourceLayout {
  return {
    ssbos: [],
    ubos: [],
    separate_images: [],
    separate_samplers: [],
    images: [],
    push_constants: [],
    origins: [],
    specialized: [],
  };
}
