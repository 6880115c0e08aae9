/**
 * MODE's treatment of denormals. Where it is the same throughout, it becomes the function's float mode. Otherwise the
 * function keeps denormals, and each instruction flushes its own by what MODE holds there.
 */

import { needsFlushByInstruction, settableModes } from "../../../host/float-controls.js";
import { type ByWidth, byWidth, type DenormalMode, type FloatWidth } from "../../../ir/float-modes.js";
import { flushed, flushedHalves } from "../../../ir/flush.js";
import type { Inst } from "../../../ir/inst.js";
import { HardwareRegister, hardwareField } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import { byOpcode } from "../isa/opcode.js";
import { INLINE_FLOATS, Operand } from "../isa/operands.js";
import type { Lifter } from "../lift/lifter.js";
import { MODE } from "../lift/scalar-registers.js";
import { initialMode } from "./float-mode.js";

/** MODE has two bits for f32, and two for the other widths. They let denormals in and out. */
const fieldOf = (width: number): number => (width === 32 ? 4 : 6);
const Keeps = { source: 0, result: 1 } as const;
const [FLUSHES_BOTH, KEEPS_BOTH] = [0, 3];

const ONE = Operand.firstFloat + INLINE_FLOATS.indexOf(1);
const ALWAYS_FLUSHES = /^v_ma(c|d|dmk|dak)_(legacy_)?f32$/;
const isFloatOrJump = byOpcode(({ name }) => /_f32|branch|pc_b64/.test(name));

interface Plan {
  modes: ByWidth<DenormalMode>;
  /** Whether instructions look at MODE. */
  byInstruction: ByWidth<boolean>;
}

function plan(cx: Lifter): Plan {
  const { instructions } = cx.program;
  const mode = initialMode(cx);
  const setters = instructions.filter(setsDenormals);
  if (cx.state.rsrc1 === undefined && setters.length === 0) return { modes: {}, byInstruction: {} };
  const changes = setters.length > 0 && !onlyDivides(instructions, setters, bits(mode, 4, 4)) ? setters : [];
  const fixed = byWidth((width) => {
    const field = bits(mode, fieldOf(width), 2);
    const stays = ({ name, simm16 }: Instruction): boolean =>
      name === "s_denorm_mode" && bits(simm16, fieldOf(width) - 4, 2) === field;
    const isDefied = width === 32 && field === KEEPS_BOTH && instructions.some(({ name }) => ALWAYS_FLUSHES.test(name));
    return changes.every(stays) && !isDefied ? field : undefined;
  });
  const modes = byWidth<DenormalMode>((width) =>
    fixed[width] === FLUSHES_BOTH ? "DenormFlushToZero" : "DenormPreserve",
  );
  const settable = settableModes({ denormals: modes, rounding: {} }, cx.host.profile).denormals;
  const byInstruction = byWidth((width) => {
    if (fixed[width] === KEEPS_BOTH) return false;
    if (width === 32) return fixed[32] !== FLUSHES_BOTH && needsFlushByInstruction(cx.host);
    return settable[width] !== "DenormFlushToZero" || (width === 16 && !cx.b.features.shaderFloat16);
  });
  return { modes, byInstruction };
}

function setsDenormals(inst: Instruction): boolean {
  if (inst.encoding !== "SOPK") return inst.name === "s_denorm_mode";
  const { register, offset, count } = hardwareField(inst);
  return inst.name.startsWith("s_setreg") && register === HardwareRegister.mode && offset < 8 && offset + count > 4;
}

/** GCN has no `s_denorm_mode`, and sets the two bits of f32 alone. */
function restores(inst: Instruction, usual: number): boolean {
  if (!inst.isGfx7) return inst.name === "s_denorm_mode" && inst.simm16 === usual;
  const { offset, count } = hardwareField(inst);
  return inst.name === "s_setreg_imm32_b32" && offset === 4 && count === 2 && inst.literal === (usual & 3);
}

/** LLVM lets denormals in for the six Newton steps of a division, which becomes one operation here. */
function onlyDivides(all: readonly Instruction[], setters: readonly Instruction[], usual: number): boolean {
  const places: number[] = [];
  for (const setter of setters) places.push(all.indexOf(setter, places.at(-1)));
  const floatsFrom = (start: number, end: number): string[] =>
    all
      .slice(places[start], places[end])
      .filter(({ opcode }) => isFloatOrJump(opcode))
      .map(({ name }) => name);
  return setters.every((first, index) => {
    if (index % 2 === 1) return restores(first, usual);
    const steps = index + 1 < setters.length ? floatsFrom(index, index + 1) : [];
    const areNewton = steps.length === 6 && steps.every((name) => /^v_(fmac?|mul)_f32$/.test(name));
    return areNewton && floatsFrom(index + 1, index + 3).includes("v_div_fmas_f32");
  });
}

export function denormalModes(cx: Lifter): ByWidth<DenormalMode> {
  return cx.once(plan).modes;
}

/** `1 × x` and `max(x, x)`, which compilers emit only to flush, and which drivers take for `x`. */
function canonicalizes({ name, src0, src1, neg, abs, clamp, omod }: Instruction): boolean {
  if (neg !== 0 || abs !== 0 || clamp || omod !== 0) return false;
  return name === "v_mul_f32" ? src0 === ONE : name === "v_max_f32" && src0 === src1;
}

/** The bits of a source or a result, as MODE lets them pass. Halves come two to a word. */
export function passed(cx: Lifter, inst: Instruction, way: keyof typeof Keeps, width: FloatWidth, word: Inst): Inst {
  const { b } = cx;
  const { modes, byInstruction } = cx.once(plan);
  if (!byInstruction[width]) {
    return way === "result" && modes[width] === "DenormFlushToZero" && canonicalizes(inst) ? flushed(b, word) : word;
  }
  if (inst.name.includes("_class_")) return word;
  const keeps = ALWAYS_FLUSHES.test(inst.name)
    ? b.bool(false)
    : b.ne(b.field(cx.scalars.read(MODE), fieldOf(width) + Keeps[way], 1), 0);
  return b.select(keeps, word, width === 16 ? flushedHalves(b, word) : flushed(b, word));
}
