/** Joins the meanings of the vector ALU to their operands. */

import type { Inst } from "../../../ir/inst.js";
import type { Instruction } from "../isa/instruction.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { conditionTest } from "./conditions.js";
import { CONVERSIONS } from "./convert.js";
import { floatMeaning } from "./float.js";
import { bitsOf, FORMATS, isInClass } from "./float-bits.js";
import { roundingMode } from "./float-mode.js";
import { GFX7_MEANINGS } from "./gfx7.js";
import { integerMeaning } from "./integer.js";
import { IRREGULAR } from "./irregular.js";
import type { Meaning } from "./meaning.js";
import { type Narrow, readHalfBits, readSource, WIDENED, writeResult } from "./modifiers.js";
import { roundedMeaning } from "./rounding.js";

const NATIVE_HALVES = /^v_(add|sub|subrev|mul|fma|fmac|fmamk|fmaak|min|max)_f16$/;

export function vectorLift(opcode: Opcode): Lift | undefined {
  if (!opcode.encoding.startsWith("VOP")) return undefined;
  if (opcode.name.includes("_class_")) return liftClassTest;
  const isPacked = opcode.name.startsWith("v_pk_");
  const name = isPacked ? unpackedName(opcode.name) : opcode.name;
  const own = opcode.traits & Trait.gfx7 ? GFX7_MEANINGS[name] : undefined;
  const plain = own ?? meaningOf(name, false);
  if (plain === undefined) return IRREGULAR[name];
  const clamping = own ?? meaningOf(name, true)!;
  const narrow: Narrow = { signed: name.endsWith("_i16"), native: NATIVE_HALVES.test(name) };
  const rounded = roundedMeaning(name);
  const width = opcode.results[0] === "f32" ? 32 : opcode.results[0] === "f64" ? 64 : 16;
  return (cx, inst) => {
    const mode = rounded && roundingMode(cx, width);
    const meaning: Meaning = mode ? (b, x, y, z) => rounded(b, mode, x, y, z) : inst.clamp ? clamping : plain;
    const operands = mode ? WIDENED : narrow;
    const low = apply(cx, inst, meaning, operands, 0);
    writeResult(cx, inst, low, isPacked ? apply(cx, inst, meaning, operands, 1) : undefined);
  };
}

/** The instruction that does to one half what a packed one does to both. */
function unpackedName(name: string): string {
  return name.replace("v_pk_", "v_").replace(/^(v_add|v_sub)(_[iu]16)$/, "$1_nc$2");
}

function meaningOf(name: string, clamps: boolean): Meaning | undefined {
  const [, operation, condition, type] = name.split("_");
  if (operation!.startsWith("cmp")) return conditionTest(condition!, type!);
  return integerMeaning(name, clamps) ?? CONVERSIONS[name] ?? floatMeaning(name);
}

function apply(cx: Lifter, inst: Instruction, meaning: Meaning, narrow: Narrow, half: number): Inst {
  const count = inst.opcode.sources.length;
  const x = readSource(cx, inst, 0, narrow, half);
  const y = count > 1 ? readSource(cx, inst, 1, narrow, half) : x;
  return meaning(cx.b, x, y, count > 2 ? readSource(cx, inst, 2, narrow, half) : x);
}

const liftClassTest: Lift = (cx, inst) => {
  const format = FORMATS[Number(inst.name.slice(-2))]!;
  const bits = format.width === 16 ? readHalfBits(cx, inst, 0) : bitsOf(cx.b, readSource(cx, inst, 0));
  writeResult(cx, inst, isInClass(cx.b, bits, format, readSource(cx, inst, 1)));
};
