import { disassembleAmd } from "./amd/disassemble.js";
import { disassembleMaxwell } from "./maxwell/disassemble.js";
import type { LoadedShader, ShaderEntry } from "./program.js";
import type { Isa } from "./state.js";

type Listing = { offset: number; text: string }[];

const DISASSEMBLERS: Record<Isa, (code: Uint8Array, entry: ShaderEntry) => Listing> = {
  rdna2: disassembleAmd,
  maxwell: disassembleMaxwell,
};

/** A guest program's instructions as text, in the order of their offsets. */
export function listingOf({ isa, code }: LoadedShader, entry: ShaderEntry): Listing {
  return isa === "spirv" ? [] : DISASSEMBLERS[isa](code, entry);
}
