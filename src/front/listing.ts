import type { LoadedShader, ShaderEntry } from "../shader.js";
import { disassembleAmd } from "./amd/disassemble.js";
import { disassembleMaxwell } from "./maxwell/disassemble.js";

/** A guest program's instructions as text, in the order of their offsets. */
export function listingOf({ isa, code }: LoadedShader, entry: ShaderEntry): { offset: number; text: string }[] {
  return isa === "rdna2" ? disassembleAmd(code, entry) : disassembleMaxwell(code, entry);
}
