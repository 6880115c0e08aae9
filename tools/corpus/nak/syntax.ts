/** Writes a decoded instruction as NAK's listing would, so that the two can be compared as text. */

import { type Instruction, type Operand, PT, RZ } from "../../../src/guests/maxwell/isa/instruction.js";
import type { Mnemonic } from "../../../src/guests/maxwell/isa/rows.js";
import { hex } from "../../../src/support/bytes.js";

/** Gives the text after the guard. `label` is that of the block that the instruction leads to. */
type Spelling = (instruction: Instruction, label: string) => string;

function registers(first: number, count = 1): string {
  return first === RZ ? "rZ" : count === 1 ? `r${first}` : `r${first}..${first + count}`;
}

function source(operand: Operand): string {
  const { kind, register, value, bank, negate, absolute, invert } = operand;
  if (kind === "predicate") return register === PT ? (invert ? "pF" : "pT") : `${invert ? "!" : ""}p${register}`;
  const base =
    kind === "register"
      ? registers(register)
      : kind === "constant"
        ? `c[${hex(bank)}][${hex(value)}]`
        : hex(value >>> 0);
  return `${invert ? "!" : negate ? "-" : ""}${absolute ? `|${base}|` : base}`;
}

function sources({ operands }: Instruction, ...indexes: number[]): string {
  return indexes.map((index) => source(operands.at(index)!)).join(" ");
}

function result({ operands: [first] }: Instruction, count = 1): string {
  if (first!.kind === "predicate") return `${source(first!)} =`;
  return first!.register === RZ ? "null =" : `${registers(first!.register, count)} =`;
}

const flag = (instruction: Instruction, name: string, text = `.${name.toLowerCase()}`): string =>
  instruction.has(name) ? text : "";
const choice = (instruction: Instruction, key: string): string => instruction.choice(key)!.toLowerCase();
const type = (instruction: Instruction, key: string): string => choice(instruction, key).replace("s", "i");
const ROUNDINGS: Record<string, string> = { rn: "re", round: "re", floor: "rm", ceil: "rp", trunc: "rz" };
const rounding = (instruction: Instruction, key = "round"): string =>
  ROUNDINGS[choice(instruction, key)] ?? choice(instruction, key);
const bytesOf = (instruction: Instruction): number =>
  Number(/\d+/.exec(instruction.choice("size") ?? instruction.choice("attributeSize")!)![0]) / 8;
const wordsOf = (instruction: Instruction): number => Math.ceil(bytesOf(instruction) / 4);

function floatModifiers(instruction: Instruction): string {
  const denormal = instruction.has("FTZ") ? ".ftz" : { FTZ: ".ftz", FMZ: ".dnz" }[instruction.choice("denormal") ?? ""];
  const directed = (instruction.choice("round") ?? "RN") === "RN" ? "" : `.${rounding(instruction)}`;
  return flag(instruction, "SAT") + directed + (denormal ?? "");
}

/** An operation whose sources are all the operands after the first. */
function plain(name: (instruction: Instruction) => string): Spelling {
  return (instruction) =>
    `${result(instruction)} ${name(instruction)} ${instruction.operands.slice(1).map(source).join(" ")}`;
}

function comparison(name: (instruction: Instruction) => string): Spelling {
  return (instruction) => {
    const trivial = instruction.choice("combine") === "AND" && sources(instruction, -1) === "pT";
    const [how, other] = trivial ? ["", ""] : [`.${choice(instruction, "combine")}`, ` ${sources(instruction, -1)}`];
    return `${result(instruction)} ${name(instruction)}${how} ${sources(instruction, -3, -2)}${other}`;
  };
}

function address({ register, value }: Operand, wide: boolean): string {
  return `[${registers(register, wide ? 2 : 1)}${value ? `+${hex(value)}` : ""}]`;
}

function memory(space: string, stores: boolean): Spelling {
  return (instruction) => {
    const [first, second] = instruction.operands as [Operand, Operand];
    const size = bytesOf(instruction) < 4 ? type(instruction, "size") : `b${8 * bytesOf(instruction)}`;
    const access = `${space}${flag(instruction, "E", ".a64")}.${size}`;
    if (stores)
      return `st.${access} ${address(first, instruction.has("E"))} ${registers(second.register, wordsOf(instruction))}`;
    return `${result(instruction, wordsOf(instruction))} ld.${access} ${address(second, instruction.has("E"))}, pT`;
  };
}

function atomic(space: string): Spelling {
  return (instruction) => {
    const { mnemonic, operands } = instruction;
    const [at, data] = operands.slice(mnemonic === "RED" ? 0 : 1) as [Operand, Operand];
    const name = `atom.${choice(instruction, "atomic")}.${type(instruction, "type")}.${space}${flag(instruction, "E", ".a64")}`;
    return `${mnemonic === "RED" ? "null =" : result(instruction)} ${name} ${address(at, instruction.has("E"))} ${source(data)}`;
  };
}

function add(instruction: Instruction): string {
  const extended = instruction.has("X");
  const terms = sources(instruction, 1, 2);
  const destination = result(instruction).replace(" =", flag(instruction, "CC", " c0"));
  return `${destination} = iadd2${extended ? `.x ${terms.replaceAll("-", "!")} c0` : ` ${terms}`}`;
}

function sample(instruction: Instruction): string {
  const [, coordinates, handle, mask] = instruction.operands as Operand[];
  const channels = [..."rgba"].filter((_, index) => (mask!.value >> index) & 1).join("");
  const lod = instruction.choice("lod") === "AUTO" ? "" : `.${choice(instruction, "lod")}`;
  const extra = lod === ".ll" || lod === ".lb" ? 2 : 1;
  const name = `tex.${choice(instruction, "shape")}${lod}${flag(instruction, "NODEP")}.${channels}${flag(instruction, "B", " bindless")}`;
  return `${result(instruction, channels.length)} ${name} ${registers(coordinates!.register, 2)} ${registers(handle!.register, extra)}`;
}

const FUNCTIONS: Record<string, string> = { ex2: "exp2", lg2: "log2" };
const INTERPOLATIONS: Record<string, string> = { mul: "pass_mul_w" };
const named = (names: Record<string, string>, name: string): string => names[name] ?? name;
const flow =
  (name: string): Spelling =>
  (_, label) =>
    `${name} ${label}`;
const floatAdd = plain((i) => `fadd${floatModifiers(i)}`);
const floatMultiply = plain((i) => `fmul${floatModifiers(i)}`);
const multiply = plain((i) => `imul${flag(i, "HI")}.${type(i, "signA")}.${type(i, "signB")}`);
const logic: Spelling = (i) => `${result(i)} lop2.${choice(i, "logic")} ${sources(i, -2, -1)}`;
const move: Spelling = (i) => `${result(i)} mov ${sources(i, 1)}`;

const SPELLINGS: Partial<Record<Mnemonic, Spelling>> = {
  FADD: floatAdd,
  FADD32I: floatAdd,
  FMUL: floatMultiply,
  FMUL32I: floatMultiply,
  FFMA: plain((i) => `ffma${floatModifiers(i)}`),
  FMNMX: plain((i) => `fmnmx${floatModifiers(i)}`),
  FSET: comparison((i) => `fset.${choice(i, "floatCompare")}${flag(i, "FTZ")}`),
  FSETP: comparison((i) => `fsetp.${choice(i, "floatCompare")}${flag(i, "FTZ")}`),
  MUFU: plain((i) => `mufu.${named(FUNCTIONS, choice(i, "function"))}.f32`),
  RRO: plain((i) => `rro.${named(FUNCTIONS, choice(i, "reduction"))}`),
  F2F: plain(
    (i) => `f2f${flag(i, "FTZ")}${flag(i, "INTEGRAL", ".int")}.${choice(i, "to")}.${choice(i, "from")}.${rounding(i)}`,
  ),
  F2I: plain((i) => `f2i.${type(i, "to")}.${choice(i, "from")}.${rounding(i, "integerRound")}${flag(i, "FTZ")}`),
  I2F: plain((i) => `i2f.${choice(i, "to")}.${type(i, "from")}.${rounding(i)}`),
  I2I: (i) => {
    const operand = i.operands[1]!;
    const modifiers = `${operand.absolute ? ".abs" : ""}${operand.negate ? ".neg" : ""}`;
    const bare = source({ ...operand, absolute: false, negate: false });
    return `${result(i)} i2i${flag(i, "SAT")}.${type(i, "to")}.${type(i, "from")} ${bare}${modifiers}`;
  },
  IADD: add,
  IADD32I: add,
  IMUL: multiply,
  IMUL32I: multiply,
  IMNMX: plain((i) => `imnmx.${type(i, "sign")}`),
  ISETP: comparison((i) => `isetp.${choice(i, "integerCompare")}.${type(i, "sign")}`),
  LOP: logic,
  LOP32I: logic,
  SHL: plain((i) => `shl${flag(i, "W")}`),
  SHR: plain((i) => `shr${flag(i, "W")}${i.choice("sign") === "U32" ? ".u32" : ""}`),
  BFE: plain((i) => `bfe${i.choice("sign") === "S32" ? ".s" : ""}${flag(i, "BREV", ".rev")}`),
  FLO: plain((i) => `flo${flag(i, "SH", ".samt")}`),
  POPC: plain(() => "popc"),
  PRMT: (i) => `${result(i)} prmt ${sources(i, 1)} [${sources(i, 2)}] ${sources(i, 3)}`,
  MOV: move,
  MOV32I: move,
  SEL: (i) => `${result(i)} sel ${sources(i, 3, 1, 2)}`,
  PSETP: (i) => `${result(i)} psetp.${choice(i, "first")}.${choice(i, "combine")} ${sources(i, 2, 3, 4)}`,
  S2R: (i) => `${result(i)} s2r sr[${hex(i.operands[1]!.register)}]`,
  SHFL: (i) => `${result(i)} shfl.${choice(i, "shuffle")} ${sources(i, 2, 3, 4)}`,
  LDC: (i) => {
    const { bank, register, value } = i.operands[1]!;
    const offset = register === RZ ? `+${hex(value)}` : `${registers(register)}${value ? `+${hex(value)}` : ""}`;
    return `${result(i, wordsOf(i))} ldc.b${8 * bytesOf(i)} c[${hex(bank)}][${offset}]`;
  },
  LDG: memory("global", false),
  LDS: memory("shared", false),
  LDL: memory("local", false),
  STG: memory("global", true),
  STS: memory("shared", true),
  STL: memory("local", true),
  ATOM: atomic("global"),
  RED: atomic("global"),
  ATOMS: atomic("shared"),
  MEMBAR: (i) => `membar.sc..${named({ gl: "gpu" }, choice(i, "scope"))}`,
  CCTL: (i) => `cctl.${choice(i, "cacheOperation")}`,
  BAR: (i) => `bar.${choice(i, "barrier")}`,
  ALD: (i) => `${result(i, wordsOf(i))} ald a[${hex(i.operands[1]!.value)}]`,
  AST: (i) => `ast a[${hex(i.operands[0]!.value)}] ${registers(i.operands[1]!.register, wordsOf(i))}`,
  IPA: (i) =>
    `${result(i)} ipa.${named(INTERPOLATIONS, choice(i, "interpolation"))} a[${hex(i.operands[1]!.value)}] ${sources(i, 2)}`,
  TEX: sample,
  KIL: () => "kill",
  NOP: () => "nop",
  EXIT: () => "exit",
  BRA: flow("bra pT"),
  SSY: flow("ssy"),
  SYNC: flow("sync"),
  PBK: flow("pbk"),
  BRK: flow("brk"),
  PCNT: flow("pcnt"),
  CONT: flow("cont"),
};

export function inNakSyntax(instruction: Instruction, label: string): string {
  const { guard, guardInverted, mnemonic } = instruction;
  const prefix = guard === PT && !guardInverted ? "" : `@${guardInverted ? "!" : ""}p${guard} `;
  return prefix + (SPELLINGS[mnemonic]?.(instruction, label) ?? `(no spelling for ${mnemonic})`);
}
