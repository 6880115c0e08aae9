/** Chooses the front end. */
import { unsupported } from "../errors.js";
import type { HostOptions } from "../host/options.js";
import type { Lifted, LoadedShader, ShaderEntry } from "../shader.js";
import { liftAmd } from "./amd/lift/index.js";
import { liftSpirv } from "./spirv/entry.js";

export function readInput(
  shader: LoadedShader,
  entry: ShaderEntry | null,
  entryName: string | undefined,
  host: HostOptions,
): Lifted {
  if (entry === null) return liftSpirv(shader.code, entryName);
  if (shader.isa === "rdna2") return liftAmd(shader.code, entry, host);
  throw unsupported(`there is no front end for ${shader.isa}`);
}
