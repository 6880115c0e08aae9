/** Interpolation, discarding, and the outputs that a fragment shader leaves in its registers. */

import { assume } from "../../../host/assumptions.js";
import type { Inst } from "../../../ir/inst.js";
import { annotation } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, BOOL, F32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Decoration } from "../../../spirv-binary/enums.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { type FragmentOutputs, Interpolation } from "../header.js";
import type { Instruction } from "../isa/instruction.js";
import type { Mnemonic } from "../isa/rows.js";
import { testFlags } from "../lift/conditions.js";
import type { Context, Lifts } from "../lift/context.js";
import { saturate } from "../lift/float.js";
import { Address, locationOf } from "./attribute-map.js";
import { INPUTS, NUMERIC_TYPES, OUTPUTS } from "./attributes.js";
import { forEachCandidate } from "./vertex.js";

const RENDER_TARGETS = 8;
const SAMPLE_MASK = arrayType(U32, 1);
/** An offset from the pixel's centre is four signed bits in each half of a word. Mesa keeps other data round them. */
const OFFSET_STEPS = 16;
/** What needs the other threads of a quad to keep running. */
const QUAD_USERS: readonly Mnemonic[] = ["TEX", "TEXS", "TMML", "SHFL", "FSWZADD", "VOTE"];

function offsetOf(cx: Context, word: Inst): Inst {
  const { b } = cx;
  const axis = (at: number): Inst =>
    b.op(op.fmul, b.convert(op.stof, F32, b.op(op.sbfe, word, b.u32(at), b.u32(4))), b.f32(1 / OFFSET_STEPS));
  return b.construct(vectorType(F32, 2), [axis(8), axis(24)]);
}

/** An input as the host interpolates it, at the place in the pixel that the instruction names. */
function hostValue(cx: Context, instruction: Instruction, address: number): Inst {
  const { b, attributes } = cx;
  const place = instruction.choice("location");
  const varies =
    locationOf(address, cx.shader) !== undefined && attributes.interpolation(address) !== Interpolation.Flat;
  // The centroid of one sample is that sample.
  const isUsual = place === "CENTER" || (place === "CENTROID" && cx.shader.state.sampleShading);
  if (isUsual || !varies || attributes.isPointCoordinate(address))
    return b.bitcast(F32, attributes.read(INPUTS, address, b.u32(0)));
  const { variable, component } = attributes.slot(INPUTS, address)!;
  const offset = place === "OFFSET" ? [offsetOf(cx, cx.word(instruction.operands[3]!))] : [];
  const opcode = place === "OFFSET" ? op.interpolateAtOffset : op.interpolateAtCentroid;
  return b.extract(b.emit(opcode, vectorType(F32, 4), [b.fn.global(variable), ...offset]), component!);
}

/** The rasteriser picks a face's colours before the shader sees them. */
function facingValue(cx: Context, instruction: Instruction, address: number): Inst {
  const front = hostValue(cx, instruction, address);
  if (!cx.shader.state.twoSidedColors || address < Address.FrontColors || address >= Address.BackColors) return front;
  const back = hostValue(cx, instruction, address - Address.FrontColors + Address.BackColors);
  return cx.b.select(cx.attributes.builtIn(BuiltIn.FrontFacing, BOOL), front, back);
}

/**
 * The hardware interpolates only linearly, so a perspective input is the attribute over w, and the code multiplies
 * by w again. `cancelPerspective` removes both steps.
 */
function interpolate(cx: Context, instruction: Instruction): void {
  const { b, attributes } = cx;
  const [, source, multiplier, , multiplies] = instruction.operands;
  cx.refusePredicate(instruction, multiplies!, "whether to multiply");
  const index = instruction.has("IDX") ? cx.registers.word(source!.register) : b.u32(0);
  const mode = instruction.choice("interpolation");
  let value = b.f32(0);
  forEachCandidate(cx, INPUTS, b.op(op.iadd, index, b.u32(source!.value)), (address, hit) => {
    const interpolation = locationOf(address, cx.shader) === undefined ? undefined : attributes.interpolation(address);
    let input = facingValue(cx, instruction, address);
    // The hardware treats the inputs that have one bit in the header alike, but for the position.
    const varying = address >= Address.Distances && address < Address.TessCoord;
    if (mode !== "CONSTANT" && (interpolation === Interpolation.Perspective || (varying && mode !== "PASS"))) {
      input = b.op(op.fmul, input, b.bitcast(F32, attributes.read(INPUTS, Address.PositionW, b.u32(0))));
    }
    const multiplied = mode === "MUL" || (mode === "SC" && interpolation !== Interpolation.Flat);
    value = b.select(hit, multiplied ? b.op(op.fmul, input, cx.float(multiplier!, F32)) : input, value);
  });
  cx.setResult(instruction, saturate(b, instruction, value));
}

/** A killed thread stays as a helper of its quad. Where nothing needs helpers, it ends. */
function kill(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const condition = b.and(cx.registers.guard, testFlags(cx, instruction.choice("condition")!));
  b.op(QUAD_USERS.some((mnemonic) => cx.uses(mnemonic)) ? op.demoteIf : op.terminateIf, condition);
  b.setVar(cx.killed, b.or(b.getVar(cx.killed), condition));
}

function loadPixel(cx: Context, instruction: Instruction): void {
  const { b, attributes } = cx;
  const [, covered, sample] = instruction.operands;
  const what = instruction.choice("pixel");
  if (what === "MY_INDEX") {
    cx.setResult(instruction, attributes.builtIn(BuiltIn.SampleId, U32));
    return;
  }
  if (what !== "COVMASK" && what !== "COVERED") throw cx.unsupported(instruction, `the host has nothing like .${what}`);
  const mask = b.load(b.accessChain(attributes.builtInVariable(INPUTS, BuiltIn.SampleMask, SAMPLE_MASK), b.u32(0)));
  const index = b.op(op.bitAnd, b.op(op.iadd, cx.registers.word(sample!.register), b.u32(sample!.value)), b.u32(31));
  const bit = b.op(op.ubfe, mask, index, b.u32(1));
  if (what === "COVERED") cx.registers.setPredicate(covered!.register, b.op(op.ine, bit, b.u32(0)));
  cx.setResult(instruction, what === "COVERED" ? bit : mask);
}

/** Without a header, the outputs are the low registers that are written and then never read. */
export function fragmentOutputsOf({ shader, registers }: Context): FragmentOutputs {
  if (shader.header) return shader.header.fragment;
  const left = (quad: number): number =>
    [0, 1, 2, 3].reduce((mask, at) => mask | (registers.unread[4 * quad + at]! << at), 0);
  // Depth alone lies in the second register after the colours.
  const DEPTH_ALONE = 0b0010;
  let targets = 1;
  while (targets < RENDER_TARGETS && left(targets) !== 0 && left(targets) !== DEPTH_ALONE) targets++;
  const depth = left(targets) === DEPTH_ALONE;
  const written = `${targets} colour${targets > 1 ? "s" : ""}${depth ? " and depth" : ""}`;
  assume(
    shader.assumptions,
    MAXWELL_ASSUMED.fragmentOutputs,
    false,
    `without one, the registers left at EXIT are taken as ${written}`,
  );
  return { colors: 2 ** (4 * targets) - 1, separateTargets: true, sampleMask: false, depth };
}

/** Each render target that is written takes four registers from R0 on. The sample mask and the depth follow. */
export function storeFragmentOutputs(
  cx: Context,
  { colors, separateTargets, sampleMask, depth }: FragmentOutputs,
): void {
  const { b, attributes } = cx;
  const types = cx.shader.state.targetTypes ?? [];
  const storeColor = (target: number, words: Inst[]): void => {
    const element = NUMERIC_TYPES[types[target] ?? "float"];
    const type = vectorType(element, 4);
    const variable = attributes.declare(OUTPUTS, `color${target}`, type, [annotation(Decoration.Location, target)]);
    b.store(
      variable,
      b.construct(
        type,
        words.map((word) => b.bitcast(element, word)),
      ),
    );
  };
  let register = 0;
  for (let target = 0; target < RENDER_TARGETS; target++) {
    const mask = (colors >>> (4 * target)) & 15;
    if (mask === 0) continue;
    const words = cx.words(register, 4).map((word, at) => ((mask >> at) & 1 ? word : b.u32(0)));
    const copies = !separateTargets && colors <= 15 ? Math.max(types.length, 1) : 1;
    for (let copy = 0; copy < copies; copy++) storeColor(target + copy, words);
    register += 4;
  }
  if (sampleMask) {
    b.store(
      b.accessChain(attributes.builtInVariable(OUTPUTS, BuiltIn.SampleMask, SAMPLE_MASK), b.u32(0)),
      cx.registers.word(register),
    );
  }
  if (depth)
    b.store(
      attributes.builtInVariable(OUTPUTS, BuiltIn.FragDepth, F32),
      b.bitcast(F32, cx.registers.word(register + 1)),
    );
}

export const fragmentLifts: Lifts = { IPA: interpolate, KIL: kill, PIXLD: loadPixel };
