/** Chooses the front end. */
import type { HostOptions } from "../host/options.js";
import { liftAmd } from "./amd/lift/index.js";
import { liftMaxwell } from "./maxwell/index.js";
import type { Lifted, LoadedShader, ShaderEntry } from "./program.js";
import { liftSpirv } from "./spirv/entry.js";
import type { Isa } from "./state.js";

const LIFTERS: Record<Isa, (code: Uint8Array, entry: ShaderEntry, host: HostOptions) => Lifted> = {
  rdna2: liftAmd,
  maxwell: liftMaxwell,
};

export function readInput(
  shader: LoadedShader,
  entry: ShaderEntry | null,
  entryName: string | undefined,
  host: HostOptions,
): Lifted {
  if (entry === null || shader.isa === "spirv") return liftSpirv(shader.code, entryName);
  return LIFTERS[shader.isa](shader.code, entry, host);
}
