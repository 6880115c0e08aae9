/**
 * What is known of an opcode before any operand is decoded. The `*-rows.ts` files hold one row for each:
 *
 *   number  name  results = sources ; traits
 *   43  v_fmac_f32  f32 = f32 f32 f32 ; mac
 */
import { interned } from "../../../support/lists.js";
import { byRow } from "../../../support/memo.js";

export type Encoding =
  | "SOP1"
  | "SOP2"
  | "SOPK"
  | "SOPC"
  | "SOPP"
  | "SMEM"
  | "VOP1"
  | "VOP2"
  | "VOPC"
  | "VOP3"
  | "VOP3P"
  | "VINTRP"
  | "DS"
  | "FLAT"
  | "SCRATCH"
  | "GLOBAL"
  | "MUBUF"
  | "MTBUF"
  | "MIMG"
  | "EXP";

/** The two instruction sets, whose union is decoded. They give different meanings to three numbers. */
export type Chip = "gfx1030" | "gfx1013";

/** Registers that an operand of each kind takes; 0 where the kind alone does not say. */
export const OPERAND_DWORDS = {
  b16: 1,
  b32: 1,
  b64: 2,
  b96: 3,
  b128: 4,
  b256: 8,
  b512: 16,
  f16: 1,
  f32: 1,
  f64: 2,
  b16x2: 1,
  f16x2: 1,
  /** An f32, or either half of the register as an f16, as `op_sel` chooses. */
  mix: 1,
  /** One bit for each lane: an SGPR in wave32, a pair in wave64. */
  mask: 0,
  /** An LDS address. */
  addr: 1,
  /** As many registers as `dmask` has bits. */
  texel: 0,
  attr: 0,
  imm: 0,
  label: 0,
} as const;

export type OperandKind = keyof typeof OPERAND_DWORDS;

export const Trait = {
  /** The destination is also the third source. */
  mac: 1 << 0,
  /** A literal is the second source. */
  mk: 1 << 1,
  /** A literal is the third source. */
  ak: 1 << 2,
  /** A literal follows, whatever the operands are. */
  literal: 1 << 3,
  /** Has no VOP3 form. */
  short: 1 << 4,
  /** Takes neither SDWA nor DPP. */
  plain: 1 << 5,
  /** A vector instruction whose result is an SGPR. */
  sdst: 1 << 6,
  /** A compare whose result is EXEC. */
  exec: 1 << 7,
  /** Returns its result only when `glc` is set. */
  atomic: 1 << 8,
  /** Two LDS accesses, each with an offset of its own. */
  pair: 1 << 9,
  /** Works on the global data share only. */
  gds: 1 << 10,
  /** Takes a sampler. */
  sampler: 1 << 11,
  /** A FLAT row that has only its `global_` form. */
  globalOnly: 1 << 12,
  /** What this number means on gfx1013, where gfx1030 has another row for it. */
  gfx1013: 1 << 13,
} as const;

export interface Opcode {
  /** Dense among the opcodes whose rows have been read. */
  readonly index: number;
  /** LLVM's mnemonic, without `_e32`, `_e64`, `_sdwa` or `_dpp`. */
  readonly name: string;
  /** The shortest encoding that has this opcode, and its number there. */
  readonly encoding: Encoding;
  readonly number: number;
  readonly results: readonly OperandKind[];
  readonly sources: readonly OperandKind[];
  /** A set of `Trait` bits. */
  readonly traits: number;
}

/** Whether an opcode passes its sources on unchanged, so that `neg` and `abs` work on their sign bits. */
export function movesBits({ name }: Opcode): boolean {
  return name === "v_cndmask_b32" || name.startsWith("v_mov");
}

let opcodeCount = 0;

export function newOpcode({ name, encoding, number, results, sources, traits }: Omit<Opcode, "index">): Opcode {
  const [internedResults, internedSources] = [results.map(interned), sources.map(interned)];
  const index = opcodeCount++;
  return { index, name: interned(name), encoding, number, results: internedResults, sources: internedSources, traits };
}

/** `find`, which is asked only once for each opcode. */
export const byOpcode = <Result>(find: (opcode: Opcode) => Result): ((opcode: Opcode) => Result) => byRow(find);

/** Reads a table of rows. */
export function parseRows(encoding: Encoding, table: string): Opcode[] {
  return table
    .trim()
    .split("\n")
    .map((row) => parseRow(encoding, row));
}

function parseRow(encoding: Encoding, row: string): Opcode {
  const words = row.trim().split(/ +/);
  const equals = words.indexOf("=");
  const end = words.includes(";") ? words.indexOf(";") : words.length;
  return newOpcode({
    name: words[1]!,
    encoding,
    number: Number(words[0]),
    results: words.slice(2, equals) as OperandKind[],
    sources: words.slice(equals + 1, end) as OperandKind[],
    traits: words.slice(end + 1).reduce((traits, word) => traits | Trait[word as keyof typeof Trait], 0),
  });
}
