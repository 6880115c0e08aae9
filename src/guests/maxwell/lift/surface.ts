/** Storage images. `.P` converts texels by the image's format; `.D` moves their bytes. */
import { componentsOf, guestImage, type ImageOperands, vectorOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { ImageTraits } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import type { Context, Lifts } from "./context.js";
import { atomicKind, extended, orderOf, sizeOf } from "./memory.js";
import { coordinatesOf, handleOf, SHAPES } from "./texture-operands.js";

interface Texel {
  operands: ImageOperands;
  traits: ImageTraits;
}

/**
 * `bytes` is the size of a `.D` access. With `.BA`, x counts bytes instead of texels. Outside the image `.NEAR` takes the
 * nearest texel, and `.IGN` reads zeros and drops writes. So does `.TRAP`, where the hardware would stop the program.
 */
function locate(cx: Context, instruction: Instruction, position: Operand, handle: Operand, bytes?: number): Texel {
  const { b } = cx;
  const shape = SHAPES[instruction.choice("surface")!]!;
  const axes = cx.words(position.register, shape.axes);
  if (bytes && instruction.has("BA")) axes[0] = b.op(op.ashr, axes[0]!, b.u32(Math.log2(bytes)));
  const layer = shape.arrayed ? cx.registers.word(position.register + shape.axes) : undefined;
  const surface = { predicate: cx.registers.guard, image: handleOf(cx, handle) };
  const traits = { shape: shape.name, storage: true, raw: bytes };
  let coordinates = coordinatesOf(b, axes, layer, false);
  if (instruction.choice("clamp") === "NEAR") {
    const size = componentsOf(b, guestImage(b, op.textureSize, surface, traits));
    const nearest = (coordinate: Inst, axis: number): Inst =>
      b.op(op.smax, b.op(op.smin, coordinate, b.op(op.isub, size[axis]!, b.u32(1))), b.u32(0));
    coordinates = vectorOf(b, componentsOf(b, coordinates).map(nearest));
  }
  return { operands: { ...surface, coordinates }, traits: { ...traits, ...orderOf(instruction) } };
}

function load(cx: Context, instruction: Instruction): void {
  const [destination, position, handle, mask] = instruction.operands;
  const bytes = mask ? undefined : sizeOf(instruction);
  const { operands, traits } = locate(cx, instruction, position!, handle!, bytes);
  const texel = componentsOf(cx.b, guestImage(cx.b, op.texelLoad, operands, traits));
  const words = bytes
    ? extended(cx.b, instruction, texel.slice(0, Math.ceil(bytes / 4)))
    : texel.filter((_, index) => (mask!.value >> index) & 1);
  cx.setWords(destination!.register, words);
}

function store(cx: Context, instruction: Instruction): void {
  const [position, source, handle, mask] = instruction.operands;
  const bytes = mask ? undefined : sizeOf(instruction);
  const given = bytes ? 2 ** Math.ceil(bytes / 4) - 1 : mask!.value;
  let register = source!.register;
  const words = [0, 1, 2, 3].map((index) => ((given >> index) & 1 ? cx.registers.word(register++) : cx.b.u32(0)));
  const { operands, traits } = locate(cx, instruction, position!, handle!, bytes);
  guestImage(cx.b, op.texelStore, { ...operands, value: vectorOf(cx.b, words) }, traits);
}

/** A swap's registers hold the expected value, then the new one. */
function atomic(cx: Context, instruction: Instruction, [position, data, handle]: readonly Operand[]): Inst {
  const type = instruction.choice("type")!;
  if (type === "F16x2") throw cx.unsupported(instruction, "the host's image atomics have no pairs of halves");
  const wide = type.endsWith("64");
  const valueAt = (index: number): Inst =>
    wide ? cx.pair({ ...data!, register: data!.register + 2 * index }) : cx.registers.word(data!.register + index);
  const kind = atomicKind(cx, instruction);
  const values = kind === "compareExchange" ? { value: valueAt(1), second: valueAt(0) } : { value: valueAt(0) };
  const { operands, traits } = locate(cx, instruction, position!, handle!, wide ? 8 : 4);
  return guestImage(cx.b, op.texelAtomic, { ...operands, ...values }, { ...traits, atomic: kind });
}

export const surfaceLifts: Lifts = {
  SULD: load,
  SUST: store,
  SUATOM: (cx, instruction) => cx.setResult(instruction, atomic(cx, instruction, instruction.operands.slice(1))),
  SURED: (cx, instruction) => void atomic(cx, instruction, instruction.operands),
};
