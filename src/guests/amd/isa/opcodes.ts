import { compareOpcodes } from "./compare-rows.js";
import { MIMG } from "./image-rows.js";
import { DS } from "./lds-rows.js";
import { FLAT, MTBUF, MUBUF, SMEM } from "./memory-rows.js";
import { type Chip, type Encoding, newOpcode, type Opcode, parseRows, Trait } from "./opcode.js";
import { SOP1, SOP2, SOPC, SOPK, SOPP } from "./scalar-rows.js";
import { VINTRP, VOP1, VOP2, VOP3, VOP3P } from "./vector-rows.js";

const READERS: Record<Encoding, () => Opcode[]> = {
  SOP1: () => parseRows("SOP1", SOP1),
  SOP2: () => parseRows("SOP2", SOP2),
  SOPK: () => parseRows("SOPK", SOPK),
  SOPC: () => parseRows("SOPC", SOPC),
  SOPP: () => parseRows("SOPP", SOPP),
  SMEM: () => parseRows("SMEM", SMEM),
  VOP1: () => parseRows("VOP1", VOP1),
  VOP2: () => parseRows("VOP2", VOP2),
  VOPC: compareOpcodes,
  VOP3: () => parseRows("VOP3", VOP3),
  VOP3P: () => parseRows("VOP3P", VOP3P),
  VINTRP: () => parseRows("VINTRP", VINTRP),
  DS: () => parseRows("DS", DS),
  FLAT: () => flatSegment("FLAT", Trait.globalOnly),
  SCRATCH: () => flatSegment("SCRATCH", Trait.globalOnly | Trait.atomic),
  GLOBAL: () => flatSegment("GLOBAL", 0),
  MUBUF: () => parseRows("MUBUF", MUBUF),
  MTBUF: () => parseRows("MTBUF", MTBUF),
  MIMG: () => parseRows("MIMG", MIMG),
  EXP: () => parseRows("EXP", "0 exp = b32 b32 b32 b32"),
};

/** Where VOP3 numbers the opcodes of the shorter vector encodings. */
const VOP3_BASES = [
  ["VOPC", 0],
  ["VOP2", 256],
  ["VOP1", 384],
  ["VINTRP", 512],
] as const;

export const ENCODINGS = Object.keys(READERS) as Encoding[];

// Tables are read when first needed, so that a process pays only for the encodings it meets.
const rows = new Map<Encoding, Opcode[]>();
const indexes: Record<Chip, Map<Encoding, (Opcode | undefined)[]>> = { gfx1030: new Map(), gfx1013: new Map() };

function flatSegment(encoding: Encoding, without: number): Opcode[] {
  return parseRows(encoding, FLAT)
    .filter((opcode) => (opcode.traits & without) === 0)
    .map((opcode) => newOpcode({ ...opcode, name: `${encoding.toLowerCase()}_${opcode.name}` }));
}

/** The opcodes for which this encoding is the shortest. */
function opcodesOf(encoding: Encoding): readonly Opcode[] {
  let found = rows.get(encoding);
  if (found === undefined) {
    found = READERS[encoding]();
    rows.set(encoding, found);
  }
  return found;
}

/** Every opcode, once. */
export function allOpcodes(): Opcode[] {
  return ENCODINGS.flatMap(opcodesOf);
}

/** The opcodes of an encoding by number. */
export function opcodeIndex(encoding: Encoding, chip: Chip): readonly (Opcode | undefined)[] {
  let index = indexes[chip].get(encoding);
  if (index === undefined) {
    index = buildIndex(encoding, chip);
    indexes[chip].set(encoding, index);
  }
  return index;
}

function buildIndex(encoding: Encoding, chip: Chip): (Opcode | undefined)[] {
  const index = new Array<Opcode | undefined>(encoding === "VOP3" ? 1024 : 256).fill(undefined);
  const place = (opcode: Opcode, number: number): void => {
    const meantForChip = ((opcode.traits & Trait.gfx1013) !== 0) === (chip === "gfx1013");
    if (index[number] === undefined || meantForChip) index[number] = opcode;
  };
  for (const opcode of opcodesOf(encoding)) place(opcode, opcode.number);
  if (encoding === "VOP3") {
    for (const [shorter, base] of VOP3_BASES) {
      for (const opcode of opcodesOf(shorter)) {
        if ((opcode.traits & Trait.short) === 0) place(opcode, base + opcode.number);
      }
    }
  }
  return index;
}
