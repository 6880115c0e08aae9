import { compareRows } from "./compare-rows.js";
import { adjustedRows, imageRows } from "./image-rows.js";
import { ldsRows } from "./lds-rows.js";
import { MEMORY } from "./memory-rows.js";
import { type Chip, type Encoding, newOpcode, OPCODE_FIELDS, type Opcode, parseRows, Trait } from "./opcode.js";
import * as scalar from "./scalar-rows.js";
import * as vector from "./vector-rows.js";

/** By encoding: its rows as text, or a function that makes them. */
const TABLES = {
  ...scalar,
  ...vector,
  ...MEMORY,
  VOPC: compareRows,
  DS: ldsRows,
  MIMG: imageRows,
  EXP: "0 exp = b32 b32 b32 b32",
};

/** Where VOP3 numbers the opcodes of the shorter vector encodings. */
const VOP3_BASES = [
  ["VOPC", 0],
  ["VOP2", 256],
  ["VOP1", 384],
  ["VINTRP", 512],
] as const;

export const ENCODINGS = Object.keys(OPCODE_FIELDS) as Encoding[];

// Tables are read when first needed, so that a process pays only for the encodings it meets.
const rows = new Map<Encoding, Opcode[]>();
const indexes: Record<Chip, Map<Encoding, (Opcode | undefined)[]>> = { gfx1030: new Map(), gfx1013: new Map() };

/** The opcodes for which this encoding is the shortest. */
function opcodesOf(encoding: Encoding): readonly Opcode[] {
  let found = rows.get(encoding);
  if (found === undefined) {
    const table = TABLES[encoding];
    found = (typeof table === "string" ? parseRows(table) : table()).map((row) => newOpcode(encoding, row));
    rows.set(encoding, found);
  }
  return found;
}

/** Every opcode that LLVM has, once. */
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
  if (encoding === "MIMG") for (const row of adjustedRows()) place(newOpcode(encoding, row), row.number);
  if (encoding === "VOP3") {
    for (const [shorter, base] of VOP3_BASES) {
      for (const opcode of opcodesOf(shorter)) {
        if ((opcode.traits & Trait.short) === 0) place(opcode, base + opcode.number);
      }
    }
  }
  return index;
}
