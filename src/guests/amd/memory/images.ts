/** MIMG. The suffixes of a mnemonic say which addresses it takes; DIM says how many coordinates, or on GCN the descriptor. */

import { componentsOf, DESCRIPTOR, descriptorOf, guestImage, type ImageOperands, vectorOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { ImageShape, ImageTraits } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { unpackHalf } from "../alu/halves.js";
import { IMAGE_SHAPES } from "../descriptors/layouts.js";
import { imageAddress, imageFields } from "../isa/fields.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import { LAST_VGPR } from "../isa/operands.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { type AddressForm, amdOp } from "../ops.js";
import { shaderOrder } from "./order.js";
import { atomicOf, operandRegisters, readHalves, readValue, writeHalves } from "./transfers.js";

// By DIM. A multisampled image's sample follows its coordinates.
export const COORDINATES = [1, 2, 3, 3, 2, 3, 2, 3];
export const GRADIENTS = [1, 2, 3, 2, 1, 2, 2, 2];
const CHANNELS = [0, 1, 2, 3];
const OFFSET_BITS = 6;
/** Past the gradients: three coordinates, and a level or a sample. */
const MOST_ADDRESSES = 4;

/** Reads an instruction's addresses in order. With 16-bit addresses, two share a register. */
class Addresses {
  /** In halves of a register. */
  private position = 0;

  constructor(
    private readonly cx: Lifter,
    private readonly inst: Instruction,
  ) {}

  integers(count: number, narrow: boolean): Inst[] {
    return this.take(count, narrow, (word, half) => (narrow ? this.cx.b.field(word, 16 * half, 16) : word));
  }

  floats(count: number, narrow: boolean): Inst[] {
    const { b } = this.cx;
    return this.take(count, narrow, (word, half) => (narrow ? unpackHalf(b, word, half, false) : b.bitcast(F32, word)));
  }

  /** All that may follow, for `shapeImages` to sort out. */
  unshaped(count: number, form: Omit<AddressForm, "layer">): Inst {
    const { cx, inst } = this;
    const words = times(count, (index) => {
      const register = imageAddress(inst, (this.position >> 1) + index);
      return register > LAST_VGPR ? cx.fn.undef(U32) : cx.read(register);
    });
    return cx.b.emit(amdOp.imageAddresses, DESCRIPTOR, words, { ...form, layer: imageFields(inst).da });
  }

  /** Each group starts in a register of its own. */
  private take(count: number, narrow: boolean, convert: (word: Inst, half: number) => Inst): Inst[] {
    const start = this.position;
    const step = narrow ? 1 : 2;
    this.position = (start + count * step + 1) & ~1;
    return times(count, (index) => {
      const at = start + index * step;
      return convert(this.cx.read(imageAddress(this.inst, at >> 1)), at & 1);
    });
  }
}

function imageOf(cx: Lifter, inst: Instruction): ImageOperands {
  const { descriptor, r128 } = imageFields(inst);
  return { predicate: cx.active, image: descriptorOf(cx.b, cx.readWords(descriptor, r128 ? 4 : 8)) };
}

/** To all but a sampler, a cube is its faces. */
function texelShape(inst: Instruction): ImageShape {
  const shape = IMAGE_SHAPES[imageFields(inst).dim]!;
  return shape === "cube" ? "2d-array" : shape;
}

function enabledChannels(inst: Instruction): number[] {
  const { dmask } = imageFields(inst);
  return dmask === 0 ? [0] : CHANNELS.filter((channel) => bit(dmask, channel));
}

/** With `tfe` or `lwe`, a further register says that the texels were resident. */
function writeResult(cx: Lifter, inst: Instruction, words: Inst[]): void {
  const { data, d16, tfe, lwe } = imageFields(inst);
  if (d16) writeHalves(cx, data, words);
  else cx.writeWords(data, words);
  if (tfe || lwe) cx.write(data + (d16 ? Math.ceil(words.length / 2) : words.length), cx.b.u32(0));
}

function writeChannels(cx: Lifter, inst: Instruction, texel: Inst): void {
  writeResult(
    cx,
    inst,
    enabledChannels(inst).map((channel) => cx.b.extract(texel, channel)),
  );
}

function samplingOperands(cx: Lifter, inst: Instruction, has: (suffix: string) => boolean): ImageOperands {
  const { b } = cx;
  const { dim, a16, sampler } = imageFields(inst);
  const addresses = new Addresses(cx, inst);
  const operands = { ...imageOf(cx, inst), sampler: descriptorOf(b, cx.readWords(sampler, 4)) };
  if (has("o")) {
    const [packed] = addresses.integers(1, false);
    operands.offset = vectorOf(
      b,
      [0, 8, 16].map((start) => b.signedField(packed!, start, OFFSET_BITS)),
    );
  }
  if (has("b")) [operands.bias] = addresses.floats(1, a16);
  if (has("c")) [operands.compare] = addresses.floats(1, false);
  const gradients = has("d") || has("cd");
  if (inst.isGfx7) {
    const last = has("l") ? "lod" : has("cl") ? "minLod" : undefined;
    const coordinates = addresses.unshaped(MOST_ADDRESSES + (gradients ? 6 : 0), { gradients, last });
    return { ...operands, lod: has("lz") ? b.f32(0) : undefined, coordinates };
  }
  if (gradients) {
    operands.gradientX = vectorOf(b, addresses.floats(GRADIENTS[dim]!, has("g16")));
    operands.gradientY = vectorOf(b, addresses.floats(GRADIENTS[dim]!, has("g16")));
  }
  const rest = addresses.floats(COORDINATES[dim]! + Number(has("l") || has("cl")), a16);
  if (has("cl")) operands.minLod = rest.pop();
  if (has("l") || has("lz")) operands.lod = has("l") ? rest.pop() : b.f32(0);
  return { ...operands, coordinates: vectorOf(b, rest) };
}

function sampling({ name }: Opcode): Lift {
  const suffixes = name.split("_");
  const opcode =
    name === "image_get_lod" ? op.textureLod : name.includes("gather") ? op.textureGather : op.textureSample;
  return (cx, inst) => {
    const { dim, unorm, d16 } = imageFields(inst);
    const shape = IMAGE_SHAPES[dim]!;
    if (shape.startsWith("2d-ms")) throw cx.invalid("a multisampled image cannot be filtered");
    const traits: ImageTraits = {
      shape,
      unnormalized: unorm,
      halves: d16,
      faceCoordinates: shape === "cube",
      channel: enabledChannels(inst)[0],
      ...(suffixes.includes("a") && { adjusted: true }),
    };
    const texel = guestImage(
      cx.b,
      opcode,
      samplingOperands(cx, inst, (suffix) => suffixes.includes(suffix)),
      traits,
    );
    if (opcode === op.textureGather) writeResult(cx, inst, componentsOf(cx.b, texel));
    else writeChannels(cx, inst, texel);
  };
}

function texelOperands(cx: Lifter, inst: Instruction): ImageOperands {
  const { dim, a16 } = imageFields(inst);
  const last = texelShape(inst).startsWith("2d-ms") ? "sample" : inst.name.includes("_mip") ? "lod" : undefined;
  if (inst.isGfx7 && last !== "sample") {
    return {
      ...imageOf(cx, inst),
      coordinates: new Addresses(cx, inst).unshaped(MOST_ADDRESSES, { gradients: false, last }),
    };
  }
  const words = new Addresses(cx, inst).integers(COORDINATES[dim]! + Number(last !== undefined), a16);
  const operands = imageOf(cx, inst);
  if (last) operands[last] = words.pop();
  return { ...operands, coordinates: vectorOf(cx.b, words) };
}

function texelTraits(inst: Instruction): ImageTraits {
  const traits = { shape: texelShape(inst), halves: imageFields(inst).d16 };
  return inst.name.includes("_pck") ? { ...traits, raw: "descriptor", signed: inst.name.endsWith("_sgn") } : traits;
}

const load: Lift = (cx, inst) => {
  const traits = { ...texelTraits(inst), ...shaderOrder(cx).of(inst) };
  writeChannels(cx, inst, guestImage(cx.b, op.texelLoad, texelOperands(cx, inst), traits));
};

/** The first channel of four samples in a row. Here `dmask` chooses among the samples, as LLVM has it for RDNA2. */
const loadSamples: Lift = (cx, inst) => {
  const { b } = cx;
  const operands = texelOperands(cx, inst);
  if (!operands.sample) throw cx.invalid("its image is not multisampled");
  const first = b.bitAnd(operands.sample, ~3);
  const texels = enabledChannels(inst).map((index) =>
    guestImage(b, op.texelLoad, { ...operands, sample: b.add(first, index) }, texelTraits(inst)),
  );
  writeResult(
    cx,
    inst,
    texels.map((texel) => b.extract(texel, 0)),
  );
};

const store: Lift = (cx, inst) => {
  const { b } = cx;
  const { data, d16 } = imageFields(inst);
  const enabled = enabledChannels(inst);
  const given = d16 ? readHalves(cx, data, enabled.length) : cx.readWords(data, enabled.length);
  const value = vectorOf(
    b,
    CHANNELS.map((channel) => given[enabled.indexOf(channel)] ?? b.u32(0)),
  );
  guestImage(
    b,
    op.texelStore,
    { ...texelOperands(cx, inst), value },
    { ...texelTraits(inst), ...shaderOrder(cx).of(inst) },
  );
};

/** `dmask` counts the registers of all the operands, which tells 64 bits from 32. */
function atomic(opcode: Opcode): Lift {
  const { kind } = atomicOf(opcode);
  const operandCount = operandRegisters({ kind, words: 1 }, 0).length;
  return (cx, inst) => {
    const { data, glc } = imageFields(inst);
    const words = enabledChannels(inst).length > operandCount ? 2 : 1;
    if (enabledChannels(inst).length > 2 * operandCount) throw cx.invalid("its dmask has more than 64 bits");
    const [value, second] = operandRegisters({ kind, words }, data).map((register) => readValue(cx, register, words));
    const operands = { ...texelOperands(cx, inst), value, second };
    const old = guestImage(cx.b, op.texelAtomic, operands, {
      shape: texelShape(inst),
      atomic: kind,
      ...shaderOrder(cx).of(inst),
    });
    if (glc) cx.writeValue(data, old);
  };
}

const querySize: Lift = (cx, inst) => {
  const addresses = new Addresses(cx, inst);
  const [lod] = addresses.integers(1, imageFields(inst).a16);
  const coordinates = inst.isGfx7 ? addresses.unshaped(0, { gradients: false }) : undefined;
  writeChannels(
    cx,
    inst,
    guestImage(cx.b, op.textureSize, { ...imageOf(cx, inst), lod, coordinates }, { shape: texelShape(inst) }),
  );
};

export function imageLift(opcode: Opcode): Lift | undefined {
  const { name, encoding, traits } = opcode;
  if (encoding !== "MIMG" || name === "image_gather4h") return undefined;
  if (traits & Trait.sampler) return sampling(opcode);
  if (traits & Trait.atomic) return atomic(opcode);
  if (name.startsWith("image_load")) return load;
  if (name.startsWith("image_store")) return store;
  return { image_get_resinfo: querySize, image_msaa_load: loadSamples }[name];
}
