/** deko3d's shader modules. */

import { bankReader } from "../../../formats/memory.js";
import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";
import type { ContainedEntry, Container, InputFile } from "../../guest.js";
import type { Stage, Tessellation } from "../../state.js";
import { HEADER_BYTES, readHeader } from "../header.js";
import { LITERAL_BANK, type MaxwellState } from "../state.js";
import type { Collection } from "./collection.js";
import { conventionalNames, DEKO3D } from "./conventions.js";

const PROGRAM_BYTES = 64;
/** NVN numbers them in the same way. */
export const STAGE_OF_TYPE: readonly Stage[] = [
  "vertex",
  "fragment",
  "geometry",
  "tess-control",
  "tess-evaluation",
  "compute",
];

export function openDksh({ bytes }: Pick<InputFile, "bytes">): Container<MaxwellState> | undefined {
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

/** For a module inside an archive. */
export function readDksh(bytes: Uint8Array, prefix: string, found: Collection): void {
  const { code, entries } = openDksh({ bytes })!;
  for (const { name, offset, state, names } of entries)
    found.add(
      { code: code.subarray(offset), state: { ...state, stage: state.stage! } },
      { name: prefix + name },
      names,
    );
}

function readProgram(file: ByteReader, at: number, code: ByteReader): ContainedEntry<MaxwellState> {
  const field = (index: number): number => file.u32(at + 4 * index);
  const stage = STAGE_OF_TYPE[field(0)];
  if (!stage) throw badInput(`the DKSH file has a program of the unknown type ${field(0)}`, { offset: at });
  const state: MaxwellState = { stage, header: stage !== "compute", textureBank: DEKO3D.textureBank };
  if (field(4) > 0) {
    state.literals = code.slice(field(3), field(4));
    state.readConstantBank = bankReader(new Map([[LITERAL_BANK, state.literals]]));
  }
  if (stage === "compute") {
    Object.assign(state, computeState(file, at + 24));
  } else if (stage === "fragment") {
    [, state.earlyFragmentTests, state.postDepthCoverage, state.sampleShading] = [...file.slice(at + 24, 4)].map(
      Boolean,
    );
  } else if (stage === "tess-evaluation") {
    state.tessellation = tessellationOf(field(6), at + 24);
  } else if (stage === "vertex" && field(7) !== 0) {
    const isFirstHalf = (entry: number): boolean => readHeader(code.slice(entry, HEADER_BYTES))?.isFirstHalf === true;
    const [first, second] = isFirstHalf(field(6)) ? [field(6), field(1)] : [field(1), field(6)];
    return {
      name: stage,
      offset: second,
      state: { ...state, vertexA: first },
      names: () => conventionalNames(DEKO3D, stage),
    };
  }
  code.slice(field(1), 8);
  return { name: stage, offset: field(1), state, names: () => conventionalNames(DEKO3D, stage) };
}

/** NVN's control section has the same words. */
export function computeState(file: ByteReader, at: number): MaxwellState {
  const field = (index: number): number => file.u32(at + 4 * index);
  return {
    workgroupSize: [field(0), field(1), field(2)],
    sharedBytes: field(3),
    localBytes: field(4) + field(5),
    localHighBytes: field(5),
  };
}

/** From the hardware's TESS_MODE. */
export function tessellationOf(mode: number, offset?: number): Tessellation {
  const domain = (["isolines", "triangles", "quads"] as const)[mode & 3];
  const spacing = (["equal", "fractional-odd", "fractional-even"] as const)[(mode >> 4) & 3];
  if (!domain || !spacing) throw badInput("the file has a mode of tessellation that is none", { offset });
  // Lines are 1, and have no winding.
  const output = (["points", "counter-clockwise", "counter-clockwise", "clockwise"] as const)[(mode >> 8) & 3]!;
  return { domain, spacing, output };
}
