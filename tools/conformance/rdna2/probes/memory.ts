/**
 * A probe for each load, store and atomic. Plain stores fill 32 bytes from input words 0 to 7, the opcode runs with
 * data from words 8 to 11, and plain loads fetch the 16 bytes that it addresses. Its result comes before those.
 */
import { OPERAND_DWORDS, type Opcode, Trait } from "../../../../src/guests/amd/isa/opcode.js";
import { times } from "../../../../src/support/lists.js";
import type { Random } from "../../../corpus/random.js";
import * as m from "./bit-model.js";
import { bitsOf, EDGE_COUNT, floatOf, sampleOf, type Width } from "./numbers.js";
import { exactly, joinWords, type Probe, registerRange, splitWords, UNWRITTEN } from "./probe.js";

/** What memory holds afterwards, given what it held and the operands. */
type Atomic = (old: bigint, first: bigint, second: bigint, width: Width) => bigint;

const onFloats =
  (combine: (old: number, value: number) => number): Atomic =>
  (old, value, _, width) =>
    bitsOf(combine(floatOf(old, width), floatOf(value, width)), width);

export const ATOMICS: Record<string, Atomic> = {
  swap: (_, value) => value,
  cmpswap: (old, value, expected) => (old === expected ? value : old),
  fcmpswap: (old, value, expected, width) => (floatOf(old, width) === floatOf(expected, width) ? value : old),
  add: (old, value) => old + value,
  sub: (old, value) => old - value,
  rsub: (old, value) => value - old,
  csub: (old, value) => m.greatest(old - value, 0n),
  smin: (old, value, _, width) => m.least(m.signed(old, width), m.signed(value, width)),
  smax: (old, value, _, width) => m.greatest(m.signed(old, width), m.signed(value, width)),
  umin: (old, value) => m.least(old, value),
  umax: (old, value) => m.greatest(old, value),
  and: (old, value) => old & value,
  or: (old, value) => old | value,
  xor: (old, value) => old ^ value,
  inc: (old, limit) => (old >= limit ? 0n : old + 1n),
  dec: (old, limit) => (old === 0n || old > limit ? limit : old - 1n),
  mskor: (old, mask, value) => (old & ~mask) | value,
  wrap: (old, less, more) => (old >= less ? old - less : old + more),
  fadd: onFloats((old, value) => old + value),
  fmin: onFloats(Math.min),
  fmax: onFloats(Math.max),
};

/** The name that the other encodings have for an LDS atomic. */
function atomicName({ name, traits }: Opcode): string | undefined {
  if (traits & Trait.atomic) return /atomic_([a-z]+)/.exec(name)![1];
  const [, operation = "", type] = /^ds_([a-z]+)_(?:rtn_|src2_)?([biuf])(?:32|64)$/.exec(name) ?? [];
  if (operation === "wrxchg" || name.startsWith("ds_write_src2")) return "swap";
  const stem = operation === "cmpst" ? "cmpswap" : operation;
  const prefix = type === "f" ? "f" : /min|max/.test(stem) ? (type === "i" ? "s" : "u") : "";
  return prefix + stem in ATOMICS ? prefix + stem : undefined;
}

/** How one encoding writes its operands. `offset` is in bytes from the cell. */
type Syntax = (name: string, result: string, data: string[], offset: number, glc: string) => string;

const list = (...operands: string[]): string => operands.filter(Boolean).join(", ");

const SYNTAX: Partial<Record<Opcode["encoding"], Syntax>> = {
  MUBUF: (name, result, [data], offset, glc) =>
    `${name} ${data ?? result}, v2, s[8:11], 0 offen offset:${offset} ${glc}`,
  GLOBAL: (name, result, data, offset, glc) => `${name} ${list(result, "v2", ...data)}, s[8:9] offset:${offset} ${glc}`,
  FLAT: (name, result, data, offset, glc) => `${name} ${list(result, "v[32:33]", ...data)} offset:${offset} ${glc}`,
  SCRATCH: (name, result, data, offset) => `${name} ${list(result, "v34", ...data)}, off offset:${offset}`,
  DS: (name, result, data, offset) => `${name} ${list(result, "v3", ...data)} offset:${offset}`,
};

const ADDRESSES = "v_add_nc_u32 v32, s8, v2\n v_mov_b32 v33, 0\n v_mov_b32 v34, 0";
const ACCESSED = 16;

/** Scalar memory is checked through the buffer instructions. */
function around({ encoding }: Opcode, code: string): string {
  const syntax = SYNTAX[encoding] ?? SYNTAX.MUBUF!;
  const prefix = encoding in SYNTAX && encoding !== "MUBUF" ? encoding.toLowerCase() : "buffer";
  const [store, load] =
    encoding === "DS" ? ["ds_write_b128", "ds_read_b128"] : [`${prefix}_store_dwordx4`, `${prefix}_load_dwordx4`];
  const fill = [syntax(store, "", ["v[12:15]"], 0, ""), syntax(store, "", ["v[8:11]"], ACCESSED, "")];
  return [ADDRESSES, ...fill, code, syntax(load, "v[28:31]", [], ACCESSED, "")].join("\n");
}

/** The data of a buffer or scalar atomic is its result too. */
function instruction(opcode: Opcode, offset: number): string {
  const { name, encoding, results, sources, traits } = opcode;
  const glc = traits & Trait.atomic ? "glc" : "";
  const dataKinds = sources.slice(encoding === "SMEM" || sources[0] === "addr" ? 1 : 0);
  const words = (kind: Opcode["results"][number] | undefined): number => OPERAND_DWORDS[kind ?? "imm"];
  const copyResult = (from: string, first: number): string[] =>
    times(Math.min(words(results[0]), 4), (word) => `v_mov_b32 v${24 + word}, ${from}${first + word}`);
  if (encoding === "SMEM") {
    const data = registerRange("s", dataKinds[0] ? 24 : 32, words(dataKinds[0] ?? results[0]));
    const [base, scaledOffset] = name.startsWith("s_scratch")
      ? ["s[8:9]", "s48"]
      : [registerRange("s", 8, words(sources[0])), "s14"];
    const access = `s_lshr_b32 s48, s14, 6\n ${name} ${data}, ${base}, ${scaledOffset} offset:${offset} ${glc}`;
    return [access, ...copyResult("s", dataKinds[0] ? 24 : 32)].join("\n");
  }
  const data = dataKinds.map((kind, index) => registerRange("v", 16 + index * words(kind), words(kind)));
  const result = results[0] ? registerRange("v", 24, words(results[0])) : "";
  const access = SYNTAX[encoding]!(name, result, data, offset, glc);
  return [access, ...(encoding === "MUBUF" && glc ? copyResult("v", 16) : [])].join("\n");
}

const unwritten = (words: number[]): number[] => [0, 1, 2, 3].map((index) => words[index] ?? UNWRITTEN);
const loaded = (words: number[], input: number[]): number[] => [...unwritten(words), ...input.slice(0, 4)];

function replaced(memory: bigint, offset: number, bytes: number, value: bigint): number[] {
  return splitWords(m.joined(m.fields(memory, 8, 16).toSpliced(offset, bytes, ...m.fields(value, 8, bytes)), 8), 4);
}

export function atomicSample(kind: string, width: Width, random: Random): bigint {
  if (kind.startsWith("f")) return bitsOf(random.pick([1.5, -2, 300.25, -1 / 0, 1e-9]), width);
  return sampleOf(`b${width}`, random.between(0, EDGE_COUNT), random);
}

function atomicProbe(opcode: Opcode, kind: string): Probe {
  const { name, results } = opcode;
  const width = /_x2$|64$/.test(name) ? 64 : 32;
  // A `src2` opcode finds its operand in memory, here four words before its target.
  const fromMemory = name.includes("src2");
  const code = fromMemory
    ? `v_add_nc_u32 v35, ${ACCESSED}, v3\n ${name} v35 offset:0x7ffc`
    : instruction(opcode, ACCESSED);
  const sample = (random: Random): bigint => atomicSample(kind, width, random);
  return {
    opcodes: [name],
    code: around(opcode, code),
    input(_, random) {
      const old = sample(random);
      const pair = [0, 1].map(() => (random.chance(0.3) ? old : sample(random)));
      const operands = splitWords(m.joined(pair, width), 4);
      return [...splitWords(old, width / 32), ...random.words(4 - width / 32), ...operands, ...operands];
    },
    fault: exactly((input) => {
      const memory = joinWords(input.slice(0, 4));
      const old = m.unsigned(memory, width);
      const operands = m.fields(joinWords(input.slice(8)), width, 2);
      const [first, second] = name.startsWith("ds_cmpst") ? operands.reverse() : operands;
      const after = replaced(memory, 0, width / 8, ATOMICS[kind]!(old, first!, second!, width));
      return [...unwritten(results.length > 0 ? splitWords(old, width / 32) : []), ...after];
    }),
  };
}

function transferProbe(opcode: Opcode): Probe {
  const { name, results, sources } = opcode;
  const words = Math.min(OPERAND_DWORDS[results[0] ?? sources.at(-1)!], 4);
  const bytes = /byte|[biu]8(_|$)/.test(name) ? 1 : /short|_[biu]16/.test(name) ? 2 : 4 * words;
  const offset = { 1: 7, 2: 6, 4: 4, 8: 8 }[bytes] ?? 0;
  return {
    opcodes: [name],
    code: around(opcode, instruction(opcode, ACCESSED + offset)),
    input: (_, random) => [...random.words(12)],
    fault: exactly((input) => {
      const memory = joinWords(input.slice(0, 4));
      const data = joinWords(input.slice(8)) >> (name.endsWith("_hi") ? 16n : 0n);
      if (results.length === 0) return [...unwritten([]), ...replaced(memory, offset, bytes, data)];
      const value = m.bitField(memory, BigInt(8 * offset), BigInt(8 * bytes), /_s(byte|short)|_i(8|16)/.test(name));
      const halves = m.fields(BigInt(UNWRITTEN), 16, 2).with(name.endsWith("_hi") ? 1 : 0, value);
      return loaded(splitWords(name.includes("d16") ? m.joined(halves, 16) : value, words), input);
    }),
  };
}

/** The second element is the cell's first, and the first lies one step on, which is 64 elements for `st64`. */
function pairProbe({ name, results, sources }: Opcode): Probe {
  const words = name.endsWith("b64") ? 2 : 1;
  const step = 4 * words * (name.includes("st64") ? 64 : 1);
  const at = (first: number): string => registerRange("v", first, words);
  const both = (line: (index: number, offset: number) => string): string => [line(0, step), line(1, 0)].join("\n");
  const operands = list(
    results[0] ? registerRange("v", 24, 2 * words) : "",
    "v3",
    ...sources.slice(1).map((_, index) => at(16 + index * words)),
  );
  return {
    opcodes: [name],
    code: `${both((index, offset) => `ds_write_b${32 * words} v3, ${at(8 + index * words)} offset:${offset}`)}
      ${name} ${operands} offset0:1
      ${both((index, offset) => `ds_read_b${32 * words} ${at(28 + index * words)}, v3 offset:${offset}`)}`,
    input: (_, random) => [...random.words(12)],
    fault: exactly((input) => {
      const [before, data] = [input.slice(0, 2 * words), input.slice(8, 8 + 2 * words)];
      return [...unwritten(results[0] ? before : []), ...(sources.length > 1 ? data : before)];
    }),
  };
}

/** Four channels of 16-bit unsigned integers, as a buffer descriptor and MTBUF name it. */
const RGBA16_UINT = 69;

function formatProbe(opcode: Opcode): Probe {
  const { name, encoding, results, sources } = opcode;
  const channels = name.length - name.lastIndexOf("_") - 1;
  const data = registerRange("v", results[0] ? 24 : 16, OPERAND_DWORDS[results[0] ?? sources[0]!]);
  // A store has the format's every channel, so its format has only those that the opcode gives.
  const format = results[0] ? RGBA16_UINT : [11, 27, undefined, RGBA16_UINT][channels - 1];
  const [code, bits] = format === undefined ? [72, 32] : [format, 16];
  // GCN has a data format, and 4 for whole numbers. Its assembler puts the two in the other order.
  const layout = { 11: 2, 27: 5, 69: 12, 72: 13 }[code]!;
  const [word, named] =
    opcode.traits & Trait.gfx7 ? [0x4fac | (layout << 15), 0x40 | layout] : [0x31000fac | (code << 12), code];
  const access = `s_mov_b64 s[32:33], s[8:9]\n s_mov_b32 s34, s10\n s_mov_b32 s35, ${word}
    ${name} ${data}, v2, s[32:35], 0 ${encoding === "MTBUF" ? `format:${named}` : ""} offen offset:${ACCESSED}`;
  const half = name.includes("_hi") ? 1 : 0;
  const inRegister = name.includes("d16") ? 16 : 32;
  return {
    opcodes: [name],
    code: around({ ...opcode, encoding: "MUBUF" }, access),
    input: (_, random) => [
      ...random.words(8),
      ...random.words(4).map((word) => (inRegister === 16 ? word : word >>> 16)),
    ],
    fault: exactly((input) => {
      const memory = joinWords(input.slice(0, 4));
      const given = m.fields(joinWords(input.slice(8)), inRegister, half + channels).slice(half);
      if (results.length === 0)
        return [...unwritten([]), ...replaced(memory, 0, (channels * bits) / 8, m.joined(given, bits))];
      const registers = m.fields(joinWords(unwritten([])), inRegister, 128 / inRegister);
      const filled = registers.toSpliced(half, channels, ...m.fields(memory, 16, channels));
      return loaded(splitWords(m.joined(filled, inRegister), 4), input);
    }),
  };
}

export function memoryProbe(opcode: Opcode): Probe | undefined {
  const { name, encoding, traits } = opcode;
  if (!(encoding in SYNTAX || encoding === "SMEM" || encoding === "MTBUF") || name.includes("addtid")) return undefined;
  if (traits & Trait.pair) return pairProbe(opcode);
  if (name.includes("_format_")) return formatProbe(opcode);
  const kind = atomicName(opcode);
  if (kind !== undefined) return atomicProbe(opcode, kind);
  return /_(load|store|read|write)_/.test(name) ? transferProbe(opcode) : undefined;
}
