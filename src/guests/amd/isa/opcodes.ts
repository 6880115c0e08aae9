import { getOrMake } from "../../../support/maps.js";
import { compareRows } from "./compare-rows.js";
import { gfx7Rows } from "./gfx7-rows.js";
import { adjustedRows, imageRows } from "./image-rows.js";
import { ldsRows } from "./lds-rows.js";
import { MEMORY } from "./memory-rows.js";
import {
  type Chip,
  type Encoding,
  newOpcode,
  OPCODE_FIELDS,
  type Opcode,
  parseRows,
  type Row,
  Trait,
} from "./opcode.js";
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
const rdna2 = new Map<Encoding, Opcode[]>();
const opcodes: Record<Chip, typeof rdna2> = { gfx1030: rdna2, gfx1013: rdna2, gfx700: new Map() };
const indexes: Record<Chip, Map<Encoding, (Opcode | undefined)[]>> = {
  gfx1030: new Map(),
  gfx1013: new Map(),
  gfx700: new Map(),
};

function rowsOf(encoding: Encoding, chip: Chip): Row[] {
  const table = TABLES[encoding];
  const rows = typeof table === "string" ? parseRows(table) : table();
  return chip === "gfx700" ? gfx7Rows(encoding, rows) : rows;
}

/** The opcodes for which this encoding is the shortest. */
function opcodesOf(encoding: Encoding, chip: Chip): readonly Opcode[] {
  return getOrMake(opcodes[chip], encoding, () => rowsOf(encoding, chip).map((row) => newOpcode(encoding, row)));
}

/** Every opcode that LLVM has for the chip's generation, once. */
export function allOpcodes(chip: Chip = "gfx1030"): Opcode[] {
  return ENCODINGS.flatMap((encoding) => opcodesOf(encoding, chip)).filter(({ traits }) => !(traits & Trait.pro));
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
  for (const opcode of opcodesOf(encoding, chip)) place(opcode, opcode.number);
  if (encoding === "MIMG" && chip !== "gfx700") {
    for (const row of adjustedRows()) place(newOpcode(encoding, row), row.number);
  }
  if (encoding === "VOP3") {
    for (const [shorter, base] of VOP3_BASES) {
      for (const opcode of opcodesOf(shorter, chip)) {
        if ((opcode.traits & Trait.short) === 0) place(opcode, base + opcode.number);
      }
    }
  }
  return index;
}
