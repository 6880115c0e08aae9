/** Chooses the front end. */
import { unsupported } from "../errors.js";
import type { Lifted, LoadedShader, ShaderEntry } from "../shader.js";
import { liftSpirv } from "./spirv/entry.js";

export function readInput(shader: LoadedShader, entry: ShaderEntry | null, entryName: string | undefined): Lifted {
  if (entry === null) return liftSpirv(shader.code, entryName);
  throw unsupported(`there is no front end for ${shader.isa}`);
}
