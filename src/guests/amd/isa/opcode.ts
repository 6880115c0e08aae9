/**
 * What is known of an opcode before any operand is decoded. The `*-rows.ts` files hold one row for each, or for each
 * operation where the hardware numbers its forms by a rule:
 *
 *   number  name  results = sources ; traits
 *   43  v_fmac_f32  f32 = f32 f32 f32 ; mac
 */
import { interned } from "../../../support/lists.js";
import { byRow } from "../../../support/memo.js";

/** Where the opcode lies in the first word on RDNA2. MTBUF and MIMG have one more bit of it elsewhere. */
export const OPCODE_FIELDS = {
  SOP1: { first: 8, count: 8 },
  SOP2: { first: 23, count: 7 },
  SOPK: { first: 23, count: 5 },
  SOPC: { first: 16, count: 7 },
  SOPP: { first: 16, count: 7 },
  SMEM: { first: 18, count: 8 },
  VOP1: { first: 9, count: 8 },
  VOP2: { first: 25, count: 6 },
  VOPC: { first: 17, count: 8 },
  VOP3: { first: 16, count: 10 },
  VOP3P: { first: 16, count: 7 },
  VINTRP: { first: 16, count: 2 },
  DS: { first: 18, count: 8 },
  FLAT: { first: 18, count: 7 },
  SCRATCH: { first: 18, count: 7 },
  GLOBAL: { first: 18, count: 7 },
  MUBUF: { first: 18, count: 8 },
  MTBUF: { first: 16, count: 3 },
  MIMG: { first: 18, count: 7 },
  EXP: { first: 0, count: 0 },
} as const;

export type Encoding = keyof typeof OPCODE_FIELDS;

/** RDNA2's two instruction sets, whose union is decoded, give different meanings to three numbers. gfx700 is GCN. */
export type Chip = "gfx1030" | "gfx1013" | "gfx700";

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
  /** A compare whose first result is EXEC. */
  exec: 1 << 7,
  /** Returns its result only when `glc` is set. */
  atomic: 1 << 8,
  /** Two LDS accesses, each with an offset of its own. */
  pair: 1 << 9,
  /** Works on the global data share only. */
  gds: 1 << 10,
  /** Takes a sampler. */
  sampler: 1 << 11,
  /** What this number means on gfx1013, where gfx1030 has another row for it. */
  gfx1013: 1 << 12,
  /** It is GCN's, whose fields and edge cases may differ from those of its namesake on RDNA2. */
  gfx7: 1 << 13,
  /** Only the PS4 Pro has it. */
  pro: 1 << 14,
  /** The second source is a scalar, even in VOP2. */
  lane: 1 << 15,
  /** A wait that is there for earlier stores. */
  release: 1 << 16,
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

export type Row = Omit<Opcode, "index" | "encoding">;

let opcodeCount = 0;

export function newOpcode(encoding: Encoding, { name, number, results, sources, traits }: Row): Opcode {
  const [internedResults, internedSources] = [results.map(interned), sources.map(interned)];
  const index = opcodeCount++;
  return { index, name: interned(name), encoding, number, results: internedResults, sources: internedSources, traits };
}

/** `find`, which is asked only once for each opcode. */
export const byOpcode = <Result>(find: (opcode: Opcode) => Result): ((opcode: Opcode) => Result) => byRow(find);

/** Gives the twin of an opcode that has one more trait. */
export function withTrait(trait: number): (opcode: Opcode) => Opcode {
  return byOpcode((opcode) => newOpcode(opcode.encoding, { ...opcode, traits: opcode.traits | trait }));
}

/** Reads a table of rows. */
export function parseRows(table: string): Row[] {
  return table.trim().split("\n").map(parseRow);
}

function parseRow(row: string): Row {
  const words = row.trim().split(/ +/);
  const equals = words.indexOf("=");
  const end = words.includes(";") ? words.indexOf(";") : words.length;
  return {
    name: words[1]!,
    number: Number(words[0]),
    results: words.slice(2, equals) as OperandKind[],
    sources: words.slice(equals + 1, end) as OperandKind[],
    traits: words.slice(end + 1).reduce((traits, word) => traits | Trait[word as keyof typeof Trait], 0),
  };
}

export function inNumberOrder(...tables: Row[][]): Row[] {
  return tables.flat().sort((a, b) => a.number - b.number);
}

/** The form of an operation whose data are twice as wide. It lies `step` numbers on. */
export function widened(row: Row, name: string, step: number): Row {
  const wide = (kind: OperandKind): OperandKind => (kind === "b32" ? "b64" : kind === "b64" ? "b128" : kind);
  return { ...row, name, number: row.number + step, results: row.results.map(wide), sources: row.sources.map(wide) };
}
