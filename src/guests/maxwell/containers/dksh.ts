/** deko3d's shader modules. */

import { bankReader } from "../../../formats/memory.js";
import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { ContainedEntry, Container, InputFile } from "../../guest.js";
import type { Stage, Tessellation } from "../../state.js";
import type { MaxwellState } from "../state.js";

const PROGRAM_BYTES = 64;
/** deko3d keeps handles with its own data. */
const TEXTURE_BANK = 0;
const STAGE_OF_TYPE: readonly Stage[] = [
  "vertex",
  "fragment",
  "geometry",
  "tess-control",
  "tess-evaluation",
  "compute",
];

export function openDksh({ bytes }: InputFile): Container<MaxwellState> | undefined {
  if (!hasSignature(bytes, "DKSH")) return undefined;
  const file = new ByteReader(bytes, "the DKSH file");
  const code = new ByteReader(file.slice(file.u32(8), file.u32(12)), "the DKSH file's code");
  const table = file.u32(16);
  const length = file.slice(table, file.u32(20) * PROGRAM_BYTES).length / PROGRAM_BYTES;
  if (length === 0) throw badInput("the DKSH file holds no program", { offset: 20 });
  const entries = Array.from({ length }, (_, i) => readProgram(file, table + i * PROGRAM_BYTES, code));
  // A module names no program, so each goes by its stage, and by its index too where stages repeat.
  if (new Set(entries.map(({ name }) => name)).size < length) {
    for (const [i, entry] of entries.entries()) entry.name += `-${i}`;
  }
  return { format: "dksh", code: code.bytes, entries };
}

function readProgram(file: ByteReader, at: number, code: ByteReader): ContainedEntry<MaxwellState> {
  const field = (index: number): number => file.u32(at + 4 * index);
  const stage = STAGE_OF_TYPE[field(0)];
  if (!stage) throw badInput(`the DKSH file has a program of the unknown type ${field(0)}`, { offset: at });
  const state: MaxwellState = { stage, header: stage !== "compute", textureBank: TEXTURE_BANK };
  if (field(4) > 0) state.readConstantBank = bankReader(new Map([[1, code.slice(field(3), field(4))]]));
  if (stage === "compute") {
    state.workgroupSize = [field(6), field(7), field(8)];
    state.sharedBytes = field(9);
    state.localBytes = field(10) + field(11);
    state.localHighBytes = field(11);
  } else if (stage === "fragment") {
    [, state.earlyFragmentTests, state.postDepthCoverage, state.sampleShading] = [...file.slice(at + 24, 4)].map(
      Boolean,
    );
  } else if (stage === "tess-evaluation") {
    state.tessellation = tessellationOf(field(6), at + 24);
  } else if (stage === "vertex" && field(7) !== 0) {
    throw unsupported("the DKSH file's vertex stage is two programs", { offset: at });
  }
  code.slice(field(1), 8);
  return { name: stage, offset: field(1), state };
}

/** From the word that deko3d writes to the hardware's TESS_MODE. */
function tessellationOf(mode: number, offset: number): Tessellation {
  const domain = (["isolines", "triangles", "quads"] as const)[mode & 3];
  const spacing = (["equal", "fractional-odd", "fractional-even"] as const)[(mode >> 4) & 3];
  if (!domain || !spacing) throw badInput("the DKSH file has a mode of tessellation that is none", { offset });
  // Lines are 1, and have no winding.
  const output = (["points", "counter-clockwise", "counter-clockwise", "clockwise"] as const)[(mode >> 8) & 3]!;
  return { domain, spacing, output };
}
