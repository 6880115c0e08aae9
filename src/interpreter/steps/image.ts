/** Steps for the image operations of compute shaders. Outside an image, reads give zero and writes are dropped. */

import { floatReader, floatWriter, type Scalar, signedValue, type Value, wrap } from "../../ir/bits.js";
import type { Inst } from "../../ir/inst.js";
import { type ImageType, type ScalarType, scalarOf, type Type } from "../../ir/types.js";
import { Dim, ImageOperands } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { type Lookup, Sampling } from "../images/sampling.js";
import { type Color, contains, type TexelAddress, type Texture } from "../images/texture.js";
import type { Cell, Handle, Pointer } from "../values.js";
import { onOperands, type StepMaker, type StepMakers } from "./step.js";

/** The image operands that have values, in their order, with how many each has. */
const VALUED = { Bias: 1, Lod: 1, Grad: 2, ConstOffset: 1, Offset: 1, ConstOffsets: 1, Sample: 1, MinLod: 1 } as const;

function imageTypeOf(type: Type): ImageType {
  const image = type.kind === "pointer" ? type.pointee : type;
  return (image.kind === "sampledImage" ? image.image : image) as ImageType;
}

function toNumbers(value: Cell, { kind, bits }: ScalarType, signed: boolean): number[] {
  const parts = ([value] as Scalar[][][]).flat(2);
  return parts.map(kind === "float" ? floatReader(bits) : (part) => Number(signed ? signedValue(part, bits) : part));
}

function toValue(color: Color, type: Type): Value {
  const { kind, bits } = scalarOf(type);
  const parts = color.map((part) => (kind === "float" ? floatWriter(bits)(part) : wrap(Math.trunc(part), bits)));
  return type.kind === "vector" ? parts.slice(0, type.count) : parts[0]!;
}

/** One invocation's operands of an image instruction. */
class Access {
  readonly image: ImageType;
  readonly texture: Texture;
  /** Coordinates before the layer. */
  readonly dimensions: number;

  constructor(
    private readonly inst: Inst,
    private readonly args: readonly Cell[],
  ) {
    this.image = imageTypeOf(inst.args[0]!.type);
    this.texture = (args[0] as Handle).texture!;
    const { dim } = this.image;
    this.dimensions = dim === Dim["1D"] || dim === Dim.Buffer ? 1 : dim === Dim["3D"] ? 3 : 2;
  }

  numbers(index: number, signed = true): number[] {
    return toNumbers(this.args[index]!, scalarOf(this.inst.args[index]!.type), signed);
  }

  optional(wanted: keyof typeof VALUED, nth = 0): number[] | undefined {
    const mask = (this.inst.data as number[] | null)?.[0] ?? 0;
    if ((mask & ImageOperands[wanted]) === 0) return undefined;
    let index = this.inst.op.literalsAfter + nth;
    for (const name of Object.keys(VALUED) as (keyof typeof VALUED)[]) {
      if (ImageOperands[name] < ImageOperands[wanted] && mask & ImageOperands[name]) index += VALUED[name];
    }
    return this.numbers(index);
  }

  get offset(): number[] | undefined {
    return this.optional("ConstOffset") ?? this.optional("Offset");
  }

  /** Null outside the image. */
  address(): TexelAddress | null {
    const { dimensions, image, offset } = this;
    const coordinates = this.numbers(1);
    const address = {
      position: [0, 1, 2].map((axis) => (axis < dimensions ? coordinates[axis]! + (offset?.[axis] ?? 0) : 0)),
      layer: image.arrayed || image.dim === Dim.Cube ? coordinates[dimensions]! : 0,
      level: this.optional("Lod")?.[0] ?? 0,
    };
    return contains(this.texture, address) ? address : null;
  }

  read(): Color {
    const address = this.address();
    return address === null ? [0, 0, 0, 0] : this.texture.read(address);
  }

  write(color: Color): void {
    const address = this.address();
    if (address !== null) this.texture.write(address, [...color, 0, 0, 0].slice(0, 4));
  }

  sampling(compares: boolean, offset = this.offset): Sampling {
    const isCube = this.image.dim === Dim.Cube;
    const count = isCube ? 3 : this.dimensions;
    const coordinates = this.numbers(1);
    const lookup: Lookup = {
      coordinates: coordinates.slice(0, count),
      isCube,
      layer: this.image.arrayed ? coordinates[count]! : 0,
      offset,
      reference: compares ? this.numbers(2)[0] : undefined,
    };
    return new Sampling(this.texture, (this.args[0] as Handle).sampler!, lookup);
  }

  size(level: number): Color {
    const { texture, image } = this;
    return [...texture.size(level).slice(0, this.dimensions), texture.layers / (image.dim === Dim.Cube ? 6 : 1)];
  }
}

function access(result: (access: Access) => Color): StepMaker {
  return (inst, cx) => onOperands(inst, cx, (args) => toValue(result(new Access(inst, args)), inst.type));
}

function sample(image: Access, compares: boolean): Color {
  const sampling = image.sampling(compares);
  const lod = image.optional("Lod")?.[0] ?? sampling.levelFor([image.optional("Grad")!, image.optional("Grad", 1)!]);
  return sampling.sample(lod, image.optional("MinLod")?.[0]);
}

/** With four offsets, each component is the last texel of a gather of its own. */
function gather(image: Access, compares: boolean): Color {
  if (image.optional("Lod") ?? image.optional("Bias")) {
    throw unsupported("the interpreter gathers from the first level only", { advice: "Run the shader on Vulkan." });
  }
  const channel = compares ? 0 : image.numbers(2)[0]!;
  const offsets = image.optional("ConstOffsets");
  if (offsets === undefined) return image.sampling(compares).gather(channel);
  return [0, 2, 4, 6].map((at) => image.sampling(compares, offsets.slice(at, at + 2)).gather(channel)[3]!);
}

const isSigned = ({ texel }: ImageType): boolean => texel.kind === "int" && texel.signed;

/** A number cannot hold 64 bits, so a texture has such a texel as its two words. */
function texelValue(color: Color, type: Type): Value {
  if (scalarOf(type).bits !== 64) return toValue(color, type);
  const whole = BigInt(color[0]!) | (BigInt(color[1]!) << 32n);
  return type.kind === "vector" ? [whole, 0n, 0n, 1n].slice(0, type.count) : whole;
}

function texelColor(value: Cell, type: ScalarType, signed: boolean): Color {
  if (type.bits !== 64) return toNumbers(value, type, signed);
  const whole = ([value] as bigint[][]).flat()[0]!;
  return [Number(whole & 0xffff_ffffn), Number(whole >> 32n)];
}

const readTexel: StepMaker = (inst, cx) =>
  onOperands(inst, cx, (args) => texelValue(new Access(inst, args).read(), inst.type));

const imageWrite: StepMaker = (inst, cx) =>
  onOperands(inst, cx, (args) => {
    const image = new Access(inst, args);
    image.write(texelColor(args[2]!, scalarOf(inst.args[2]!.type), isSigned(image.image)));
    return 0;
  });

const texelPointer: StepMaker = (inst, cx) =>
  onOperands<[Pointer, Cell]>(inst, cx, ([variable, coordinates]) => {
    const image = new Access(inst, [variable.load(), coordinates]);
    const type = image.image.texel as ScalarType;
    const pointer: Pointer = {
      part: () => pointer,
      load: () => texelValue(image.read(), type),
      store: (value) => image.write(texelColor(value, type, type.signed)),
    };
    return pointer;
  });

export const imageSteps: StepMakers = {
  sampledImage: (inst, cx) =>
    onOperands<[Handle, Handle]>(inst, cx, ([{ texture }, { sampler }]) => ({ texture, sampler })),
  imageOf: (inst, cx) => onOperands<[Handle]>(inst, cx, ([handle]) => handle),
  texelPointer,
  imageWrite,
  imageRead: readTexel,
  fetch: readTexel,
  sampleLod: access((image) => sample(image, false)),
  sampleCompareLod: access((image) => sample(image, true)),
  gather: access((image) => gather(image, false)),
  gatherCompare: access((image) => gather(image, true)),
  imageSize: access((image) => image.size(0)),
  imageSizeLod: access((image) => image.size(image.numbers(1)[0]!)),
  imageLevels: access((image) => [image.texture.levels]),
};
