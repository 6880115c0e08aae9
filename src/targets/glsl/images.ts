/** Spells the operations on images. What no function of GLSL does is left as SPIR-V's instruction. */
import { type Inst, InstFlag } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import {
  type ImageType,
  partCount,
  type ScalarType,
  scalarOf,
  shapedLike,
  type Type,
  vectorType,
} from "../../ir/types.js";
import { Dim, ImageOperands } from "../../spirv-binary/enums.js";
import { integersLike } from "../legalize/values.js";
import { atom, call, type Expression, swizzled } from "../text/expression.js";
import { literalParts, type Operands } from "./operands.js";
import type { Spelt } from "./spelling.js";

const PROJECTIVE = new Set<Op>([op.sampleProj, op.sampleProjLod, op.sampleProjCompare, op.sampleProjCompareLod]);
const COMPARING = new Set<Op>([
  op.sampleCompare,
  op.sampleCompareLod,
  op.sampleProjCompare,
  op.sampleProjCompareLod,
  op.gatherCompare,
]);
const SAMPLING = new Set<Op>([...PROJECTIVE, ...COMPARING, op.sample, op.sampleLod, op.gather]);

/** Coordinates before the layer, by `Dim`. */
const AXES = [1, 2, 3, 3, 2, 1, 2];

/** In the order of their values among the operands. */
const EXTRAS = ["Bias", "Lod", "Grad", "ConstOffset", "Offset", "ConstOffsets", "Sample", "MinLod"] as const;
type Extras = Partial<Record<(typeof EXTRAS)[number], number>>;

/** The index of each further operand's value. */
function extrasOf(inst: Inst): Extras {
  const mask = op.sample.of(inst)?.[0] ?? 0;
  const extras: Extras = {};
  let next = inst.op.literalsAfter;
  for (const name of EXTRAS) {
    if ((mask & ImageOperands[name]) === 0) continue;
    extras[name] = next;
    next += name === "Grad" ? 2 : 1;
  }
  return extras;
}

export function imageTypeOf({ type }: Inst): ImageType {
  const held = type.kind === "pointer" ? type.pointee : type;
  return held.kind === "sampledImage" ? held.image : (held as ImageType);
}

/** The first components of a value, padded with zeros where it has too few. */
function resized(operands: Operands, value: Spelt, type: Type, count: number): Spelt {
  const has = partCount(type) || 1;
  if (has >= count) return has === count ? value : swizzled(value, [0, 1, 2, 3].slice(0, count));
  const padding = new Array(count - has).fill(operands.spelling.zero(scalarOf(type)));
  return call(operands.spelling.type(vectorType(scalarOf(type), count)), [value, ...padding]);
}

/** Of a texel. A cube's face and layer are one number. */
export function texelCoordinates(operands: Operands, image: ImageType, index: number): Spelt {
  const count = AXES[image.dim]! + Number(image.arrayed && image.dim !== Dim.Cube);
  return resized(operands, operands.signed(index, true), integersLike(operands.typeAt(index), true), count);
}

function fromTexel(operands: Operands, value: Expression, { texel }: ImageType): Spelt {
  const part = resized(operands, value, vectorType(texel as ScalarType, 4), partCount(operands.inst.type) || 1);
  return operands.result(part, (texel as ScalarType).signed);
}

/** An image and a sampler are put together for each use, as only that says whether they compare. */
function combined(operands: Operands, compares: boolean): Spelt | undefined {
  const source = operands.inst.args[0]!;
  const image = imageTypeOf(source);
  if (source.op !== op.sampledImage) return compares === (image.depth === 1) ? operands.at(0) : undefined;
  const pair = call(operands.spelling.sampler(image, compares), operands.at(0).operands!);
  return source.flags & InstFlag.NonUniform ? call("nonuniformEXT", [pair]) : pair;
}

function sample(operands: Operands): Spelt {
  const { inst, spelling } = operands;
  const image = imageTypeOf(inst.args[0]!);
  const extras = extrasOf(inst);
  const [compares, projects] = [COMPARING.has(inst.op), PROJECTIVE.has(inst.op)];
  const gathers = inst.op === op.gather || inst.op === op.gatherCompare;
  const count = AXES[image.dim]! + Number(image.arrayed || projects);
  const sampler = combined(operands, compares);
  const offset = extras.ConstOffset ?? extras.Offset ?? extras.ConstOffsets;
  const hasLevel = (extras.Lod ?? extras.Bias) !== undefined;
  const isFull = compares && count >= 3 && !projects;
  const isBeyondGlsl =
    !sampler ||
    (extras.Offset !== undefined && !gathers) ||
    (gathers && (hasLevel || (!compares && !literalParts(inst.args[2]!)))) ||
    (compares && projects) ||
    (image.dim === Dim.Rect && hasLevel) ||
    (isFull && !gathers && (hasLevel || (count === 4 && extras.Grad !== undefined) || extras.MinLod !== undefined));
  if (isBeyondGlsl) {
    const type = sampler && spelling.sampler(image, compares);
    return operands.verbatim(undefined, operands.all.with(0, sampler ?? operands.at(0)), type ? [type] : []);
  }
  const place = resized(operands, operands.at(1), operands.typeAt(1), count);
  const args: Expression[] = [sampler, place];
  if (compares && (gathers || count === 4)) args.push(operands.at(2));
  else if (compares)
    args[1] = call(count === 3 ? "vec4" : "vec3", [place, ...(count === 1 ? [atom("0.0")] : []), operands.at(2)]);
  const add = (index: number | undefined): void =>
    void (index !== undefined && args.push(operands.signed(index, true)));
  for (const index of [extras.Lod, extras.Grad, extras.Grad && extras.Grad + 1, offset, extras.MinLod, extras.Bias])
    add(index);
  if (inst.op === op.gather && literalParts(inst.args[2]!)![0] !== 0) add(2);
  const name = [
    gathers ? "textureGather" : projects ? "textureProj" : "texture",
    extras.Lod ? "Lod" : extras.Grad ? "Grad" : "",
    extras.ConstOffsets ? "Offsets" : offset ? "Offset" : "",
    extras.MinLod ? spelling.needing("ARB_sparse_texture_clamp", "ClampARB") : "",
  ];
  const value = call(name.join(""), args);
  return compares ? value : fromTexel(operands, value, image);
}

/** For a function that needs no sampler. */
function unsampled(operands: Operands): Spelt {
  const source = operands.inst.args[0]!;
  const isSeparate = source.op !== op.imageOf || source.args[0]!.op === op.sampledImage;
  if (isSeparate && imageTypeOf(source).sampled !== 2)
    operands.spelling.needing("EXT_samplerless_texture_functions", null);
  return operands.at(0);
}

function fetch(operands: Operands, image: ImageType): Spelt {
  const extras = extrasOf(operands.inst);
  if (extras.Offset !== undefined) return operands.verbatim();
  const hasLevels = !image.multisampled && image.dim !== Dim.Buffer && image.dim !== Dim.Rect;
  const level = hasLevels ? [extras.Lod ? operands.signed(extras.Lod, true) : atom("0")] : [];
  const rest = [extras.Sample, extras.ConstOffset].flatMap((index) => (index ? operands.signed(index, true) : []));
  const args = [unsampled(operands), texelCoordinates(operands, image, 1), ...level, ...rest];
  return fromTexel(operands, call(extras.ConstOffset ? "texelFetchOffset" : "texelFetch", args), image);
}

function transfer(operands: Operands, image: ImageType): Spelt {
  const { inst } = operands;
  const { Sample } = extrasOf(inst);
  const sample = Sample ? [operands.signed(Sample, true)] : [];
  if (image.dim === Dim.SubpassData)
    return fromTexel(operands, call("subpassLoad", [operands.at(0), ...sample]), image);
  const place = [operands.at(0), texelCoordinates(operands, image, 1), ...sample];
  if (inst.op === op.imageRead) return fromTexel(operands, call("imageLoad", place), image);
  const type = shapedLike(operands.typeAt(2), image.texel as ScalarType);
  return call("imageStore", [...place, resized(operands, operands.as(2, type), type, 4)]);
}

export function spellImageOperation(operands: Operands): Spelt | undefined {
  const { inst, spelling } = operands;
  if (SAMPLING.has(inst.op)) return sample(operands);
  const image = (): ImageType => imageTypeOf(inst.args[0]!);
  const query = (name: string, ...rest: Expression[]): Spelt =>
    operands.result(
      call(`${image().sampled === 2 ? "image" : "texture"}${name}`, [unsampled(operands), ...rest]),
      true,
    );
  switch (inst.op) {
    case op.sampledImage:
      return { ...call(spelling.type(inst.type), operands.all), operands: [operands.at(0), operands.at(1)] };
    case op.imageOf:
      return operands.at(0).operands?.[0] ?? operands.at(0);
    case op.fetch:
      return fetch(operands, image());
    case op.imageRead:
    case op.imageWrite:
      return transfer(operands, image());
    case op.texelPointer: {
      const sample = image().multisampled ? [operands.signed(2, true)] : [];
      return atom(
        [operands.at(0), texelCoordinates(operands, image(), 1), ...sample].map(({ text }) => text).join(", "),
      );
    }
    case op.imageSize:
      return query("Size");
    case op.imageSizeLod:
      return image().sampled === 2 ? query("Size") : query("Size", operands.signed(1, true));
    case op.imageLevels:
      return query("QueryLevels");
    case op.imageSamples:
      return query("Samples");
    case op.imageLod: {
      const place = resized(operands, operands.at(1), operands.typeAt(1), AXES[image().dim]!);
      return call("textureQueryLod", [combined(operands, image().depth === 1)!, place]);
    }
    default:
      return undefined;
  }
}
