/** A probe for each opcode of the vector ALU, and for any choice of its modifiers. */
import { OPERAND_DWORDS, type Opcode, type OperandKind, Trait } from "../../../../src/guests/amd/isa/opcode.js";
import type { Random } from "../../../corpus/random.js";
import * as m from "./bit-model.js";
import { bitsOf, EDGE_COUNT, floatOf, isDenormal, type Mode, magnitudeBits, sampleOf, type Width } from "./numbers.js";
import { hexWords, joinWords, type Leeway, type Probe, registerRange, splitWords, UNWRITTEN } from "./probe.js";
import { type Answer, FLOAT_MODELS, GCN_MODELS, INTEGER_MODELS, type Model, type Source } from "./vector-model.js";

/** One way of writing an instruction. */
export interface Form {
  /** Follows the operands. */
  modifiers?: string;
  /** How a source is written, given its register. */
  operand?(index: number, register: string): string;
  /** What the modifiers make of a source's register. */
  source?(index: number, bits: bigint): bigint;
  /** What they make of the result, before it is rounded or wrapped. */
  answer?(answer: Answer): Answer;
  /** The destination register, given the result's bits and what it held. */
  place?(result: bigint, old: bigint): bigint;
  mode?: Mode;
}

const LITERAL = { 16: 0xc248n, 32: 0xc049_0fdbn };

/** What Vulkan allows these, as an absolute error below 1 and a relative one above. */
const APPROXIMATE: readonly [RegExp, number][] = [
  [/^v_(sin|cos)_|^v_(exp|log|rsq|rcp|sqrt)_f16/, 2 ** -10],
  [/^v_(exp|log)_/, 2 ** -17],
  [/^v_(rcp|rsq|sqrt)_/, 2 ** -22],
];

/** IEEE 754 does not say which zero is the lesser. */
const EITHER_ZERO = /min|max|med3/;

const elementOf = (kind: OperandKind): string => (kind === "mix" ? "f32" : kind.replace("x2", ""));
const widthOf = (kind: OperandKind): number => (kind === "mask" ? 1 : Number(elementOf(kind).slice(1)));
const isFloat = (kind: OperandKind): boolean => elementOf(kind).startsWith("f");

function classOf({ u: bits, f: value, width }: Source): bigint {
  if (Number.isNaN(value)) return BigInt(magnitudeBits(bits, width) >= bitsOf(Number.NaN, width));
  const rank = value === 0 ? 0n : isDenormal(bits, width) ? 1n : Number.isFinite(value) ? 2n : 3n;
  return magnitudeBits(bits, width) === bits ? 6n + rank : 5n - rank;
}

function modelOf({ name, traits }: Opcode): Model | undefined {
  const [, operation, condition = "", type = ""] = name.split("_");
  if (condition === "class") return (x, y) => ((y.u >> classOf(x)) & 1n) === 1n;
  if (operation!.startsWith("cmp")) {
    return (x, y) => (type.startsWith("f") ? m.CONDITIONS[condition]!(x.f, y.f) : m.CONDITIONS[condition]!(x.n, y.n));
  }
  const key = name.replace(/^v_(pk_)?/, "");
  const models = /_f\d+$/.test(key) ? FLOAT_MODELS : INTEGER_MODELS;
  return (traits & Trait.gfx7 ? GCN_MODELS[key] : undefined) ?? models[key] ?? models[key.replace(/_[a-z]\d+$/, "")];
}

function literalIndex({ traits }: Opcode): number {
  return traits & Trait.mk ? 1 : traits & Trait.ak ? 2 : -1;
}

/** Sources are in v8, v12 and v16. The result goes to v24, and a mask's bit to v28. */
function codeOf(opcode: Opcode, form: Form, waveSize: number): string {
  const { name, results, sources, traits } = opcode;
  const [vcc, saved, exec] = waveSize === 64 ? ["vcc", "s[32:33]", "exec"] : ["vcc_lo", "s32", "exec_lo"];
  const register = (kind: OperandKind, first: number): string =>
    kind === "mask" ? vcc : registerRange("v", first, OPERAND_DWORDS[kind]);
  const operands = [
    ...(traits & Trait.exec ? [] : results.map((kind) => register(kind, 24))),
    ...sources.slice(0, traits & Trait.mac ? 2 : 3).map((kind, index) => {
      if (index === literalIndex(opcode)) return LITERAL[widthOf(kind) as 16 | 32];
      return form.operand?.(index, register(kind, 8 + 4 * index)) ?? register(kind, 8 + 4 * index);
    }),
  ];
  const instruction = `${name} ${operands.join(", ")} ${form.modifiers ?? ""}`;
  if (traits & Trait.exec) {
    const restore = `s_mov_b${waveSize} ${exec}, ${saved}`;
    const code = `v_mov_b32 v28, 0\n s_mov_b${waveSize} ${saved}, ${exec}\n ${instruction}\n v_mov_b32 v28, 1\n ${restore}`;
    // GCN's also write VCC. Twice one bit less the other is that bit only where they agree.
    const both = `v_cndmask_b32 v29, 0, -1, vcc\n v_mad_i32_i24 v28, v28, 2, v29`;
    return traits & Trait.gfx7 ? `${code}\n ${both}` : code;
  }
  return [
    sources.includes("mask") ? `v_cmp_ne_u32 ${vcc}, 0, v16` : "",
    traits & Trait.mac ? "v_mov_b32 v24, v16" : "",
    instruction,
    results.includes("mask") ? `v_cndmask_b32 v28, 0, 1, ${vcc}` : "",
  ].join("\n");
}

/** Every pair of edge values comes first, then random values. */
function inputOf({ name, sources }: Opcode, lane: number, random: Random): number[] {
  const isPair = sources.length > 1 && lane < EDGE_COUNT ** 2;
  const indexes = isPair ? [lane % EDGE_COUNT, Math.floor(lane / EDGE_COUNT)] : [lane, EDGE_COUNT];
  return sources.flatMap((kind, index) => {
    if (kind === "mask") return [random.between(0, 1)];
    if (kind === "b128") return [...random.words(4)];
    const any = (): number => random.between(0, 2 * EDGE_COUNT);
    let bits = sampleOf(elementOf(kind), indexes[index] ?? any(), random);
    if (widthOf(kind) === 16) bits |= sampleOf(elementOf(kind), any(), random) << 16n;
    if (name === "v_perm_b32" && index === 2) bits = BigInt(random.word() & 0x0f0f0f0f);
    if (name.includes("class") && index === 1) bits = BigInt(random.word());
    return splitWords(bits, 4);
  });
}

type Subject = { opcode: Opcode; model: Model; form: Form };

interface Expected {
  /** The bits of the result, or of each of its halves. */
  parts: bigint[];
  flag: boolean | undefined;
  /** A denormal goes in or comes out. */
  hasDenormal: boolean;
}

function expectedOf({ opcode, model, form }: Subject, registers: bigint[]): Expected {
  const { name, results, sources } = opcode;
  const result = results[0]!;
  const expected: Expected = { parts: [], flag: undefined, hasDenormal: false };
  const note = (kind: OperandKind, bits: bigint): void => {
    expected.hasDenormal ||= isFloat(kind) && widthOf(kind) > 16 && isDenormal(bits, widthOf(kind) as Width);
  };
  for (const half of name.startsWith("v_pk_") ? [0n, 16n] : [0n]) {
    const [x, y = x, z = x] = sources.map((kind, index): Source => {
      const width = kind.endsWith("x2") && !name.startsWith("v_pk_") ? 32 : widthOf(kind);
      const register = index === literalIndex(opcode) ? LITERAL[width as 16 | 32] : registers[index]!;
      const u = m.unsigned((form.source?.(index, register) ?? register) >> half, width);
      note(kind, u);
      const f = isFloat(kind) ? floatOf(u, width as Width) : 0;
      return { u, n: /_i\d+$/.test(name) ? m.signed(u, width) : u, f, width: width as Width };
    });
    const returned = model(x!, y!, z!, form.mode ?? 0);
    const [plain, flag] = Array.isArray(returned) ? returned : [returned, undefined];
    const answer = form.answer?.(plain) ?? plain;
    expected.flag = typeof answer === "boolean" ? answer : flag;
    if (typeof answer === "boolean") break;
    const bits = typeof answer === "bigint" ? answer : bitsOf(answer, widthOf(result) as Width, form.mode);
    expected.parts.push(...m.fields(bits, widthOf(result), name.includes("pkrtz") ? 2 : 1));
    note(result, expected.parts[0]!);
  }
  return expected;
}

function isClose({ name, results }: Opcode, found: bigint, wanted: bigint, eitherZero: boolean): boolean {
  if (!isFloat(results[0]!)) return false;
  const [a, b] = [found, wanted].map((bits) => floatOf(bits, widthOf(results[0]!) as Width)) as [number, number];
  if (Number.isNaN(b)) return Number.isNaN(a);
  const tolerance = APPROXIMATE.find(([pattern]) => pattern.test(name))?.[1];
  if (tolerance === undefined || !Number.isFinite(b)) return a === b && eitherZero;
  return Math.abs(a - b) <= tolerance * Math.max(Math.abs(b), /sin|cos|log/.test(name) ? 1 : 0);
}

/** What rounding takes from such a product is below the least float, so it is rounded to nearest in every mode. */
function hasTinyProduct({ name }: Opcode, registers: bigint[]): boolean {
  const width = Number(/^v_(?:mul|mul_legacy|fma)_f(32|64)$/.exec(name)?.[1]) as Width;
  if (!width) return false;
  const [x, y] = registers.map((bits) => Math.log2(Math.abs(floatOf(m.unsigned(bits, width), width))));
  return Number.isFinite(x! + y!) && x! + y! < (width === 32 ? -78 : -916);
}

function laneFault(subject: Subject, input: number[], output: number[], leeway: Leeway): string | undefined {
  const { opcode, form } = subject;
  const registers = m.fields(joinWords(input), 128, 3);
  const { parts, flag, hasDenormal } = expectedOf(subject, registers);
  const mayFlush = leeway.flushesDenormals || /^v_ma(c|d|dmk|dak)_(legacy_)?f32$/.test(opcode.name);
  if ((hasDenormal && mayFlush) || (form.mode && hasTinyProduct(opcode, registers))) return undefined;
  const width = widthOf(opcode.results[0]!);
  const eitherZero =
    EITHER_ZERO.test(opcode.name) || (leeway.keepsNegativeZero && (form.answer ?? form.source) !== undefined);
  const size = Math.max(width, 32);
  const found = m.unsigned(joinWords(output), size);
  const old = opcode.traits & Trait.mac ? m.unsigned(registers[2]!, 32) : BigInt(UNWRITTEN);
  const place =
    form.place ?? (opcode.name.includes("mixhi") ? (bits, before) => m.joined([before, bits], 16) : undefined);
  const kept = width * parts.length === 16 && !(opcode.traits & Trait.gfx7) ? m.joined([0n, old >> 16n], 16) : 0n;
  const wanted = place?.(m.joined(parts, width), old) ?? m.joined(parts, width) | kept;
  const foundParts = m.fields(found, width, size / width);
  const isRight = (part: bigint, index: number): boolean =>
    part === foundParts[index] || (parts.includes(part) && isClose(opcode, foundParts[index]!, part, eitherZero));
  const valueIsRight = parts.length === 0 || m.fields(wanted, width, size / width).every(isRight);
  if (valueIsRight && (flag === undefined || output[4] === Number(flag))) return undefined;
  const shown = hexWords(registers.slice(0, opcode.sources.length));
  return `${shown} gives ${hexWords([found, output[4]!])}, not ${hexWords([wanted])} ${flag ?? ""}`;
}

export function vectorProbe(opcode: Opcode, waveSize: number, form: Form = {}): Probe | undefined {
  const model = opcode.encoding.startsWith("VOP") ? modelOf(opcode) : undefined;
  if (model === undefined) return undefined;
  return {
    opcodes: [opcode.name],
    code: codeOf(opcode, form, waveSize),
    input: (lane, random) => inputOf(opcode, lane, random),
    fault(inputs, outputs, leeway) {
      for (const [lane, input] of inputs.entries()) {
        const fault = laneFault({ opcode, model, form }, input, outputs[lane]!, leeway);
        if (fault !== undefined) return `${form.modifiers ?? ""} ${fault}`.trim();
      }
      return undefined;
    },
  };
}
