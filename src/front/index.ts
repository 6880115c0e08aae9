/** Chooses the front end. */
import type { HostOptions } from "../host/options.js";
import type { Lifted, LoadedShader, ShaderEntry } from "../shader.js";
import { liftAmd } from "./amd/lift/index.js";
import { liftMaxwell } from "./maxwell/index.js";
import { liftSpirv } from "./spirv/entry.js";

export function readInput(
  shader: LoadedShader,
  entry: ShaderEntry | null,
  entryName: string | undefined,
  host: HostOptions,
): Lifted {
  if (entry === null) return liftSpirv(shader.code, entryName);
  return (shader.isa === "rdna2" ? liftAmd : liftMaxwell)(shader.code, entry, host);
}
