/** Compares the native resolver with `resolveBindings`, on a draw and on seeded changes of it. */
import { deepStrictEqual } from "node:assert";
import { GuestMemory, type Region } from "../../src/formats/memory.js";
import { guestNamed, type MachineState } from "../../src/guests/index.js";
import type { DecodedImage, DecodedSampler } from "../../src/host/descriptors.js";
import { deriveProgram } from "../../src/host/draw/derive.js";
import { encodeProgram } from "../../src/host/draw/encode.js";
import { SHAPES } from "../../src/host/draw/records.js";
import { VULKAN_HOST } from "../../src/host/options.js";
import type { Reflection } from "../../src/host/reflection.js";
import { type BufferContents, type ResolvedBindings, resolveBindings } from "../../src/host/resolve.js";
import { BORDERS, COMPARES, WRAPS } from "../../src/jobs/descriptions.js";
import { formatInfo, isVulkanFormat } from "../../src/jobs/image-layout.js";
import type { Job } from "../../src/jobs/job.js";
import { compileStages } from "../../src/runtime/job/compile-stages.js";
import { viewOf } from "../../src/support/bytes.js";
import { WaveliftError } from "../../src/support/errors.js";
import { times } from "../../src/support/lists.js";
import { Random } from "../corpus/random.js";
import { buildDriver, drive, guestStep, inputsOf, type PlainDraw, type Step } from "./driver.js";

export const VERDICTS = ["fits", "stale", "fault"] as const;

interface NativeElement {
  handle: number;
  words: number[];
  decoded: (number | null)[] | null;
}

export interface NativeModule {
  pushOffset: number;
  pushed: string;
  bindings: [set: number, binding: number, type: number, source: number, contents: unknown][];
}

export function programOf(reflection: Reflection): Uint8Array {
  return encodeProgram(reflection, deriveProgram(reflection, guestNamed(reflection.isa) ?? {}));
}

/** Each stage of a job, with the draw that it was compiled for. */
export function stagesOf(job: Job): { reflection: Reflection; draw: PlainDraw; state: MachineState; shader: number }[] {
  const { stages, memory } = compileStages(job, VULKAN_HOST.profile, {});
  const allocations = memory.regions.map(({ address, bytes }) => ({ address, size: bytes.length }));
  return stages.map(({ compiled: { reflection, state }, banks, shader }) => {
    const { userData, codeAddress, gdsAddress, texturePool, samplerPool, borderColors, resident } = state!;
    const own = { userData, codeAddress, gdsAddress, texturePool, samplerPool, borderColors, resident };
    return {
      reflection,
      state: state!,
      shader,
      draw: { ...own, allocations, threads: job.threads, translationBase: 1n << 60n, banks, regions: memory.regions },
    };
  });
}

/** Throws where they differ. Gives the verdict of the draw, and then of each change. */
export function compareResolvers(reflection: Reflection, whole: PlainDraw, changes: number, seed = 1): string[] {
  const random = new Random(seed);
  const { draw, places } = narrowed(reflection, whole);
  const draws = [draw, ...times(changes, () => changed(draw, places, random))];
  const steps = draws.flatMap((each): Step[] => [guestStep(each), ["resolve"]]);
  const printed = drive<{ verdict: number; allocations: number; module: NativeModule }>(
    [buildDriver()],
    [["program", programOf(reflection)], ...steps],
  );
  return draws.map((each, index) => {
    const { verdict, allocations, module } = printed[2 + 2 * index]!;
    const bound = resolvedOrNothing(reflection, each);
    const expected = !bound ? "fault" : bound.stale.length > 0 ? "stale" : "fits";
    deepStrictEqual([VERDICTS[verdict], allocations], [expected, 0]);
    const isOtherCode =
      bound?.stale.length && bound.buffers.length + bound.images.length + bound.pushConstants.bytes.length === 0;
    if (bound && !isOtherCode) deepStrictEqual(comparable(module, reflection), asNative(bound));
    return expected;
  });
}

function resolvedOrNothing(reflection: Reflection, draw: PlainDraw): ResolvedBindings | undefined {
  try {
    return resolveBindings(reflection, inputsOf(draw));
  } catch (error) {
    if (error instanceof WaveliftError) return undefined;
    throw error;
  }
}

/** A word that the resolver reads, in memory or else in a bank. */
type Place = { at: number; bank?: number };

/** Leaves out the memory that lies far from what is read. */
function narrowed(reflection: Reflection, draw: PlainDraw): { draw: PlainDraw; places: Place[] } {
  const places: Place[] = [];
  const inputs = inputsOf(draw);
  const noted = (bytes: Uint8Array | undefined, at: number, bank?: number): Uint8Array | undefined => {
    if (bytes) places.push(...times(bytes.length / 4, (word) => ({ at: at + 4 * word, bank })));
    return bytes;
  };
  resolveBindings(reflection, {
    ...inputs,
    readMemory: (address, length) => noted(inputs.readMemory!(address, length), address),
    readConstantBank: (bank, offset, length) => noted(inputs.readConstantBank!(bank, offset, length), offset, bank),
  });
  const memory = new GuestMemory(draw.regions ?? []);
  const lines = new Set(
    places.flatMap(({ at, bank }) => (bank === undefined ? [at, at + 3].map((byte) => byte - (byte % 256)) : [])),
  );
  const regions = [...lines].flatMap((line) =>
    memory.regions.flatMap(({ address, bytes }): Region[] => {
      const start = Math.max(line, address);
      const part = bytes.subarray(start - address, Math.max(line + 256 - address, 0));
      return part.length > 0 ? [{ address: start, bytes: part }] : [];
    }),
  );
  return { draw: { ...draw, regions }, places };
}

/** Flips bits, copies words over one another, and takes memory or user data away. */
function changed(draw: PlainDraw, places: readonly Place[], random: Random): PlainDraw {
  let regions = draw.regions!.map(({ address, bytes }) => ({ address, bytes: Uint8Array.from(bytes) }));
  const banks = new Map([...(draw.banks ?? [])].map(([bank, bytes]) => [bank, Uint8Array.from(bytes)]));
  const userData = Uint32Array.from(draw.userData ?? []);
  const memory = new GuestMemory(regions);
  const words = [
    ...times(userData.length, (index) => new DataView(userData.buffer, 4 * index, 4)),
    ...places.map(({ at, bank }) =>
      viewOf(bank === undefined ? memory.read(at, 4)! : banks.get(bank)!.subarray(at, at + 4)),
    ),
  ];
  for (let left = words.length > 0 ? random.between(1, 3) : 0; left > 0; left--) {
    const word = random.pick(words);
    const flipped = word.getUint32(0, true) ^ (1 << random.between(0, 31));
    word.setUint32(0, random.pick([flipped, flipped, flipped, random.pick(words).getUint32(0, true), 0]), true);
  }
  const loss = random.between(0, 11);
  if (loss === 0)
    regions = regions.map(({ address, bytes }) => ({ address, bytes: bytes.subarray(0, random.between(0, 255)) }));
  const kept = loss === 1 ? random.between(0, userData.length) : userData.length;
  return {
    ...draw,
    regions: regions.filter(({ bytes }) => bytes.length > 0),
    banks,
    userData: draw.userData && [...userData.subarray(0, kept)],
  };
}

/** `resolveBindings` stops at a handle, where the native resolver goes on to its header. */
export function comparable(module: NativeModule, { isa, ...layout }: Reflection): unknown {
  const hasHandles = guestNamed(isa)?.headers !== undefined;
  const resources = [
    ...layout.ssbos,
    ...layout.ubos,
    ...layout.separate_images,
    ...layout.images,
    ...layout.separate_samplers,
  ];
  const bindings = module.bindings.map(([set, binding, type, source, contents], index) => {
    if (source !== 0) return [set, binding, type, source, contents];
    const elements = resources[index]!.source.kind === "pool" ? [] : (contents as NativeElement[]);
    const shown = elements.map(({ handle, words, decoded }) => {
      const format = type === 4 ? 0 : (decoded?.[2] ?? 0);
      return hasHandles ? handle : [words, format >= 2 ** 31 ? decoded!.with(2, 2 ** 31) : decoded];
    });
    return [set, binding, type, source, shown];
  });
  return { ...module, bindings };
}

/** In the numbers of include/wavelift.h. */
export function asNative({ buffers, images, samplers, pushConstants }: ResolvedBindings): unknown {
  const elementsOf = <Decoded>(
    elements: { words: number[]; decoded?: Decoded }[],
    fields: (decoded: Decoded) => unknown,
  ) =>
    elements.map(({ words, decoded }) => (words.length === 1 ? words[0] : [words, decoded ? fields(decoded) : null]));
  const slot = ({ set, binding }: { set: number; binding: number }): number[] => [set, binding];
  const emptied = (resource: { source: { kind: string } }, shown: unknown[]): unknown[] =>
    resource.source.kind === "bank-table" ? shown.map((each) => (Array.isArray(each) ? 0 : each)) : shown;
  return {
    pushOffset: pushConstants.offset,
    pushed: Buffer.from(pushConstants.bytes).toString("hex"),
    bindings: [
      ...buffers.map(({ resource, type, contents }) => [
        ...slot(resource),
        Number(type === "uniform-buffer"),
        ...contentsOf(contents),
      ]),
      ...images.map(({ resource, type, elements }) => [
        ...[...slot(resource), type === "sampled-image" ? 2 : 3, 0],
        emptied(resource, elementsOf(elements, imageFields)),
      ]),
      ...samplers.map(({ resource, elements }) => [
        ...slot(resource),
        4,
        0,
        emptied(resource, elementsOf(elements, samplerFields)),
      ]),
    ],
  };
}

function contentsOf(contents: BufferContents): [source: number, shown: unknown] {
  if (contents.kind === "memory") return [1, [contents.address, contents.size ?? null, contents.sizeHint ?? null]];
  if (contents.kind === "bank") return [2, [contents.bank, contents.optional ? 2 : 0]];
  if (contents.kind === "bytes") return [3, Buffer.from(contents.bytes).toString("hex")];
  return [contents.kind === "arena" ? 4 : 5, [0, 0]];
}

export function imageFields(image: DecodedImage, rowBytes = 0): unknown[] {
  const { address, shape, format, size, baseLevel, levels, baseLayer, layers, samples, swizzle } = image;
  return [
    ...[address, SHAPES.indexOf(shape), isVulkanFormat(format) ? formatInfo(format).value : 2 ** 31, ...size],
    ...[baseLevel, levels, baseLayer, layers, samples, ...[...swizzle].map((channel) => "?01rgba".indexOf(channel))],
    ...[image.tiling, image.pitch ?? 0, rowBytes, image.metadata ?? null],
  ];
}

function samplerFields(sampler: DecodedSampler): unknown[] {
  const { magFilter, minFilter, mipFilter, wrap, compare, lodBias, minLod, maxLod, maxAnisotropy, border } = sampler;
  return [
    ...[magFilter, minFilter, mipFilter].map((filter) => Number(filter === "linear")),
    ...[...wrap.map((each) => WRAPS.indexOf(each)), compare ? COMPARES.indexOf(compare) : null],
    ...[lodBias, minLod, maxLod, maxAnisotropy, border ? BORDERS.indexOf(border) : BORDERS.length],
    ...[Number(sampler.integerBorder ?? false), sampler.borderIndex ?? 0, 0, 0, 0, 0],
  ];
}
