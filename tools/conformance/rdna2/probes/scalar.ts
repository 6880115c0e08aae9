/** A probe for each opcode of the scalar ALU, judged by our reading of the manual. */
import { OPERAND_DWORDS, type Opcode } from "../../../../src/guests/amd/isa/opcode.js";
import * as m from "./bit-model.js";
import { EDGE_COUNT, sampleOf } from "./numbers.js";
import { exactly, joinWords, type Probe, registerRange, splitWords } from "./probe.js";

/** Sources are extended as the mnemonic's last type says. */
interface Before {
  x: bigint;
  y: bigint;
  /** The destination. */
  d: bigint;
  scc: bigint;
  /** Of the first source. */
  width: number;
  resultWidth: number;
  isSigned: boolean;
}

/** Whatever is left out stays as it was. */
interface After {
  d?: bigint;
  scc?: boolean;
  exec?: bigint;
}

type Model = (before: Before) => After;

const carrying = (d: bigint): After => ({ d, scc: d !== m.unsigned(d, 32) });
const overflowing = (d: bigint): After => ({ d, scc: d !== m.signed(d, 32) });
const tested = (d: bigint, width: number): After => ({ d, scc: m.unsigned(d, width) !== 0n });
const count = (y: bigint, width: number): bigint => y & BigInt(width - 1);
const quads = (x: bigint, width: number): bigint[] => m.fields(x, 4, width / 4).map((quad) => BigInt(quad !== 0n));

const BITWISE: Record<string, (x: bigint, y: bigint) => bigint> = {
  and: (x, y) => x & y,
  or: (x, y) => x | y,
  xor: (x, y) => x ^ y,
  andn1: (x, y) => ~x & y,
  andn2: (x, y) => x & ~y,
  orn1: (x, y) => ~x | y,
  orn2: (x, y) => x | ~y,
  nand: (x, y) => ~(x & y),
  nor: (x, y) => ~(x | y),
  xnor: (x, y) => ~(x ^ y),
  not: (x) => ~x,
};

/** By mnemonic, or by its second word. */
const MODELS: Record<string, Model> = {
  mov: ({ x }) => ({ d: x }),
  movk: ({ x }) => ({ d: x }),
  cmov: ({ x, d, scc }) => ({ d: scc ? x : d }),
  cmovk: ({ x, d, scc }) => ({ d: scc ? x : d }),
  cselect: ({ x, y, scc }) => ({ d: scc ? x : y }),
  s_add_u32: ({ x, y }) => carrying(x + y),
  s_sub_u32: ({ x, y }) => carrying(x - y),
  addc: ({ x, y, scc }) => carrying(x + y + scc),
  subb: ({ x, y, scc }) => carrying(x - y - scc),
  s_add_i32: ({ x, y }) => overflowing(x + y),
  s_sub_i32: ({ x, y }) => overflowing(x - y),
  addk: ({ x, d }) => overflowing(m.signed(d, 32) + x),
  mulk: ({ x, d }) => ({ d: d * x }),
  s_mul_i32: ({ x, y }) => ({ d: x * y }),
  mul: ({ x, y }) => ({ d: (x * y) >> 32n }),
  min: ({ x, y }) => ({ d: m.least(x, y), scc: x < y }),
  max: ({ x, y }) => ({ d: m.greatest(x, y), scc: x > y }),
  abs: ({ x }) => tested(m.distance(x, 0n), 32),
  absdiff: ({ x, y }) => tested(m.distance(m.signed(x - y, 32), 0n), 32),
  lshl: ({ x, y, width }) => tested(x << count(y, width), width),
  lshr: ({ x, y, width }) => tested(x >> count(y, width), width),
  ashr: ({ x, y, width }) => tested(x >> count(y, width), width),
  lshl1: ({ x, y }) => carrying(x * 2n + y),
  lshl2: ({ x, y }) => carrying(x * 4n + y),
  lshl3: ({ x, y }) => carrying(x * 8n + y),
  lshl4: ({ x, y }) => carrying(x * 16n + y),
  bfm: ({ x, y, resultWidth }) => ({ d: ((1n << count(x, resultWidth)) - 1n) << count(y, resultWidth) }),
  bfe: ({ x, y, width, isSigned }) => tested(m.bitField(x, count(y, width), (y >> 16n) & 127n, isSigned), width),
  s_pack_ll_b32_b16: ({ x, y }) => ({ d: m.joined([x, y], 16) }),
  s_pack_lh_b32_b16: ({ x, y }) => ({ d: m.joined([x, y >> 16n], 16) }),
  s_pack_hh_b32_b16: ({ x, y }) => ({ d: m.joined([x >> 16n, y >> 16n], 16) }),
  s_sext_i32_i8: ({ x }) => ({ d: m.signed(x, 8) }),
  s_sext_i32_i16: ({ x }) => ({ d: m.signed(x, 16) }),
  wqm: ({ x, width }) => tested(m.joined(quads(x, width), 4) * 15n, width),
  quadmask: ({ x, width }) => tested(m.joined(quads(x, width), 1), width),
  bitreplicate: ({ x }) => ({ d: m.joined(m.fields(x, 1, 32), 2) * 3n }),
  brev: ({ x, width }) => ({ d: m.reversed(x, width) }),
  bcnt0: ({ x, width }) => tested(m.countOnes(~x, width), 32),
  bcnt1: ({ x, width }) => tested(m.countOnes(x, width), 32),
  ff0: ({ x, width }) => ({ d: m.firstOne(~x, width) }),
  ff1: ({ x, width }) => ({ d: m.firstOne(x, width) }),
  flbit: ({ x, width, isSigned }) => ({ d: (isSigned ? m.firstUnlikeSign : m.firstOneFromTop)(x, width) }),
  bitset0: ({ x, d, resultWidth }) => ({ d: d & ~(1n << count(x, resultWidth)) }),
  bitset1: ({ x, d, resultWidth }) => ({ d: d | (1n << count(x, resultWidth)) }),
  bitcmp0: ({ x, y, width }) => ({ scc: ((x >> count(y, width)) & 1n) === 0n }),
  bitcmp1: ({ x, y, width }) => ({ scc: ((x >> count(y, width)) & 1n) === 1n }),
};

function modelOf(name: string): Model | undefined {
  const [, operation = "", variant = ""] = name.split("_");
  if (operation === "cmp" || operation === "cmpk") return ({ x, y }) => ({ scc: m.CONDITIONS[variant]!(x, y) });
  const bitwise = BITWISE[operation];
  if (bitwise === undefined) return MODELS[name] ?? MODELS[operation];
  return ({ x, y, width }) => {
    const result = tested(bitwise(x, y), width);
    return variant.endsWith("exec") ? { ...result, exec: result.d, d: variant === "saveexec" ? y : result.d } : result;
  };
}

const IMMEDIATE = 0xff7en;

/** The inputs are x, y, the destination and SCC, in two words each. An opcode that changes EXEC finds y there. */
export function scalarProbe({ name, encoding, results, sources }: Opcode): Probe | undefined {
  const model = encoding.startsWith("SOP") ? modelOf(name) : undefined;
  if (model === undefined) return undefined;
  const isSigned = /_i\d+$/.test(name);
  const widths = sources.map((kind) => (kind === "imm" ? 16 : OPERAND_DWORDS[kind] * 32));
  const resultWords = OPERAND_DWORDS[results[0] ?? "imm"];
  const operands = [
    ...results.map(() => registerRange("s", 20, resultWords)),
    ...sources.map((kind, index) =>
      kind === "imm" ? IMMEDIATE : registerRange("s", 16 + 2 * index, widths[index]! / 32),
    ),
  ];
  const instruction = `${name} ${operands.join(", ")}`;
  const types = { width: widths[0]!, resultWidth: 32 * resultWords, isSigned };
  const changesExec = name.includes("exec");
  return {
    opcodes: [name],
    code: `
      s_cmp_lg_u32 s22, 0
      ${changesExec ? `s_mov_b64 s[32:33], exec\n s_mov_b64 exec, s[18:19]\n ${instruction}` : instruction}
      ${changesExec ? "s_mov_b64 s[18:19], exec\n s_mov_b64 exec, s[32:33]" : ""}
      s_cselect_b32 s22, 1, 0
      ${[20, 21, 22, 18, 19].map((register, index) => `v_mov_b32 v${24 + index}, s${register}`).join("\n")}`,
    input(lane, random) {
      const first = lane % (EDGE_COUNT + 3);
      const second = lane % (EDGE_COUNT + 2) === 0 ? first : random.between(0, EDGE_COUNT + 4);
      const x = sampleOf(widths[0] === 64 ? "b64" : "b32", first, random);
      let y = sampleOf((widths[1] ?? widths[0]) === 64 ? "b64" : "b32", second, random);
      if (name.includes("bfe")) y = m.joined([y, BigInt(random.pick([0, 1, 7, 31, 32, 40, 64, 127]))], 16);
      const d = sampleOf("b64", EDGE_COUNT, random) ^ sampleOf("b32", random.between(0, EDGE_COUNT), random);
      return [...splitWords(m.joined([x, y, d], 64), 6), random.between(0, 1)];
    },
    fault: exactly((input) => {
      const [rawX, rawY, d] = m.fields(joinWords(input), 64, 3) as [bigint, bigint, bigint];
      const [x, y] = [rawX, rawY].map((raw, index) =>
        (isSigned ? m.signed : m.unsigned)(sources[index] === "imm" ? IMMEDIATE : raw, widths[index] ?? widths[0]!),
      );
      const after = model({ x: x!, y: y!, d, scc: BigInt(input[6]!), ...types });
      const written = (value: bigint | undefined, old: bigint): number[] => [
        ...splitWords(value ?? old, resultWords),
        ...splitWords(old, 2).slice(resultWords),
      ];
      return [...written(after.d, d), Number(after.scc ?? input[6]), ...written(after.exec, rawY)];
    }),
  };
}
