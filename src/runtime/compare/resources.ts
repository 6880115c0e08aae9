/** Made-up contents for all that a shader binds, each word of the type that the shader reads it as. */
import { slotName } from "../../driver/fit.js";
import { evaluateOrigin, originOperands } from "../../host/origins.js";
import type { Reflection } from "../../host/reflection.js";
import { usedVariables } from "../../ir/interface.js";
import { elements, type Placed, partOf } from "../../ir/layout.js";
import { annotationValue, type Global, type Module } from "../../ir/module.js";
import { storageOf } from "../../ir/pointers.js";
import { type ImageType, isScalar, partCount, pointeeOf, type ScalarType, type Type } from "../../ir/types.js";
import { imageBytes } from "../../jobs/image-layout.js";
import { descriptionOf, type JobBinding, type JobDescriptor, type JobImage } from "../../jobs/job.js";
import { Decoration, Dim, ImageFormat, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { bytesOf } from "../../support/bytes.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { groupBy } from "../../support/maps.js";
import { TexelCodec } from "../texels.js";
import type { Output } from "./differences.js";
import type { Seeds } from "./seeds.js";

const UNIFORM_WORDS = 1 << 14;
const STORAGE_WORDS = 1 << 16;
const PUSHED_WORDS = 32;
const IMAGE_SIZE = 16;
/** The first words of a buffer's descriptor: no address, a stride of 16 bytes where there is one, and a size. */
const DESCRIPTOR = [0, 16 << 16, 4 * STORAGE_WORDS];

type Kind = Parameters<Seeds["word"]>[0];

export interface Seeded {
  bindings: JobBinding[];
  pushConstants: Uint8Array;
  /** What the shader may write. */
  outputs: Output[];
}

/** `module` has the types: it is the shader as GLSL declares it. */
export function seedResources(module: Module, reflection: Reflection, seeds: Seeds): Seeded {
  if (reflection.needs.pointers) throw cannotSeed("raw pointers");
  const variables = usedVariables(module);
  const origins = originValues(reflection, seeds);
  const outputs: Output[] = [];
  const bindings = [...groupBy(variables.filter(slotName), slotName)].map(([slot, views]): JobBinding => {
    const [variable] = views as [Global];
    const [set = 0, binding = 0] = [Decoration.DescriptorSet, Decoration.Binding].map((kind) =>
      annotationValue(variable.decorations, kind),
    );
    const isHere = (resource: { set: number; binding: number }): boolean =>
      resource.set === set && resource.binding === binding;
    const whole = pointeeOf(variable);
    const type = whole.kind === "array" ? whole.element : whole;
    const make = (): JobDescriptor => {
      if (type.kind !== "struct") return imageDescriptor(type, seeds, reflection, isHere);
      const isUniform =
        storageOf(variable) === StorageClass.Uniform &&
        annotationValue(type.decorations, Decoration.Block) !== undefined;
      const kinds = kindsOf(views, isUniform ? UNIFORM_WORDS : STORAGE_WORDS);
      const words = Uint32Array.from(kinds, (kind) => seeds.word(kind));
      const source = [...reflection.ubos, ...reflection.ssbos].find(isHere)?.source;
      if (source?.kind === "parameters")
        for (const [at, origin] of source.words.entries()) words[at] = origins.value(origin, kinds[at]!);
      if (source?.kind === "bank") for (const [offset, value] of origins.inBank(source.bank)) words[offset / 4] = value;
      const buffer = { bytes: bytesOf(words) };
      if (!isUniform) outputs.push({ name: slot!, data: buffer, isFloat: (word) => kinds[word] === "float" });
      return isUniform ? { uniformBuffer: buffer } : { storageBuffer: buffer };
    };
    const distinct = times(whole.kind === "array" ? Math.min(partCount(whole) || 16, 16) : 1, make);
    for (const each of distinct)
      if ("storageImage" in each) outputs.push({ name: slot!, data: each.storageImage, image: each.storageImage });
    return {
      set,
      binding,
      descriptors: times(
        whole.kind === "array" ? partCount(whole) || 16 : 1,
        (index) => distinct[index % distinct.length]!,
      ),
    };
  });
  const kinds = kindsOf(
    variables.filter((variable) => storageOf(variable) === StorageClass.PushConstant),
    PUSHED_WORDS,
  );
  const pushed = Uint32Array.from(kinds, (kind) => seeds.word(kind));
  for (const { offset, origin } of reflection.push_constants)
    pushed[offset / 4] = origins.value(origin, kinds[offset / 4]!);
  return { bindings, pushConstants: bytesOf(pushed), outputs };
}

function cannotSeed(what: string): Error {
  return unsupported(`inputs cannot be made up for ${what}`, { advice: "Give the shader's real ones with --job." });
}

/** By word. Where views disagree an integer wins, since a float's bits as a count would take for ever. */
function kindsOf(views: readonly Global[], length: number): Kind[] {
  const kinds: Kind[] = new Array(length).fill("float");
  const visit = (placed: Placed, offset: number, kind: Kind): void => {
    const { type } = placed;
    if (type.kind === "pointer") throw cannotSeed("device addresses");
    if (isScalar(type)) {
      if (type.kind !== "float" && kinds[offset >> 2] !== "single") kinds[offset >> 2] = kind;
      return;
    }
    const count = type.kind === "array" && type.count === null ? Infinity : partCount(type);
    const isArray = type.kind === "array" && elements(placed).stride > 0;
    for (let index = 0; index < count && offset < 4 * length; index++) {
      const part = partOf(placed, index);
      if (offset + part.offset >= 4 * length || (type.kind === "array" && !isArray)) break;
      visit(part, offset + part.offset, isArray ? "many" : kind);
    }
  };
  for (const view of views) {
    const type = pointeeOf(view);
    visit({ type: type.kind === "array" ? type.element : type }, 0, "single");
  }
  return kinds;
}

/** The guest's words that the host would pass on. Those that describe a buffer must describe ours. */
function originValues({ origins, ssbos }: Reflection, seeds: Seeds) {
  const fixed = new Map<number, number>();
  for (const { source } of ssbos) {
    if (source.kind !== "memory") continue;
    for (const origin of source.address) fixed.set(origin, 0);
    for (const origin of [source.size, source.sizeHint]) if (origin !== undefined) fixed.set(origin, DESCRIPTOR[2]!);
    for (const [index, origin] of source.descriptor?.slice(0, 3).entries() ?? []) fixed.set(origin, DESCRIPTOR[index]!);
  }
  const values: number[] = [];
  for (const [index, origin] of origins.entries()) {
    const isComputed =
      origin.op === "constant" || origin.op === "host" || (origin.op !== "load" && originOperands(origin).length > 0);
    values.push(fixed.get(index) ?? (isComputed ? (evaluateOrigin(origin, values, {}) ?? 0) : seeds.word("single")));
  }
  return {
    value: (origin: number, kind: Kind): number =>
      kind === "float" && !fixed.has(origin) ? seeds.word(kind) : values[origin]!,
    inBank: (bank: number): [offset: number, value: number][] =>
      [...fixed].flatMap(([index, value]) => {
        const origin = origins[index]!;
        return origin.op === "bank" && origin.bank === bank ? [[origin.offset, value] as [number, number]] : [];
      }),
  };
}

function imageDescriptor(
  type: Type,
  seeds: Seeds,
  reflection: Reflection,
  isHere: (slot: { set: number; binding: number }) => boolean,
): JobDescriptor {
  const sampler = (isInteger: boolean, compares: boolean): JobDescriptor & { sampler: object } => {
    const filter = isInteger ? "nearest" : "linear";
    return {
      sampler: { magFilter: filter, minFilter: filter, mipFilter: filter, compare: compares ? "less" : undefined },
    };
  };
  if (type.kind === "sampler") {
    const { integer = false, comparison = false } = reflection.separate_samplers.find(isHere) ?? {};
    return sampler(integer, comparison);
  }
  if (type.kind !== "image" && type.kind !== "sampledImage") throw cannotSeed(`a binding of the kind ${type.kind}`);
  const shape = type.kind === "image" ? type : type.image;
  const image = seededImage(shape, [...reflection.separate_images, ...reflection.images].find(isHere)?.format, seeds);
  if (shape.sampled === 2) return { storageImage: image };
  return type.kind === "image" || shape.dim === Dim.Buffer
    ? { image }
    : { image, ...sampler(shape.texel.kind === "int", shape.depth === 1) };
}

const NUMBERS: Readonly<Record<string, string>> = { "": "UNORM", Snorm: "SNORM", f: "SFLOAT", i: "SINT", ui: "UINT" };

function formatOf({ format, texel, depth }: ImageType): string {
  const [, channels, bits, number] = /^([A-Za-z]+?)(\d+)([a-zS]*)$/.exec(nameOf(ImageFormat, format)) ?? [];
  if (channels) return `${channels.toUpperCase().replace(/./g, `$&${bits}`)}_${NUMBERS[number!]}`;
  if (format !== ImageFormat.Unknown) throw cannotSeed(`an image of ${nameOf(ImageFormat, format)}`);
  if (texel.kind === "int") return `R32G32B32A32_${(texel as ScalarType).signed ? "S" : "U"}INT`;
  return depth === 1 ? "D32_SFLOAT" : "R32G32B32A32_SFLOAT";
}

function seededImage(type: ImageType, stated: string | undefined, seeds: Seeds): JobImage {
  const { dim, arrayed, multisampled } = type;
  if (multisampled || dim === Dim.Rect || dim > Dim.Buffer)
    throw cannotSeed("multisampled images and input attachments");
  const format = stated ?? formatOf(type);
  const image: JobImage = {
    dimension: `${nameOf(Dim, dim).toLowerCase()}${arrayed ? "-array" : ""}` as JobImage["dimension"],
    format,
    size: [IMAGE_SIZE, dim === Dim["1D"] || dim === Dim.Buffer ? 1 : IMAGE_SIZE, dim === Dim["3D"] ? IMAGE_SIZE : 1],
    layers: (dim === Dim.Cube ? 6 : 1) * (arrayed ? 2 : 1),
    // A cube's level hangs on how its direction is scaled, as far as hosts approximate it.
    levels: type.sampled === 2 || dim === Dim.Buffer || dim === Dim.Cube ? 1 : 3,
  };
  const codec = new TexelCodec(format);
  const count = (4 * imageBytes(descriptionOf(image))) / codec.texelBytes;
  const texel = (): number => (format.endsWith("INT") ? Math.floor(100 * seeds.fraction()) : seeds.fraction());
  return { ...image, bytes: codec.encode(Float64Array.from({ length: count }, texel)) };
}
