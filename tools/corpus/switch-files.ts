/** Writers of the Switch's shader files and their wrappers, by the layouts in docs/switch.md. */
import type { Stage } from "../../src/guests/state.js";

export interface SwitchShader {
  stage: Stage;
  /** With its program header, unless it is compute. */
  code: Uint8Array;
  literals?: Uint8Array;
  workgroupSize?: readonly number[];
  sharedBytes?: number;
  earlyTests?: boolean;
}

export const words = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
export const longs = (...values: number[]): Buffer => words(...values.flatMap((value) => [value, 0]));

/** Bytes that grow, in which every pointer counts from the start. */
class Image {
  private buffer = Buffer.alloc(4096);
  private length = 0;

  reserve(size: number, alignment = 8): number {
    const start = Math.ceil(this.length / alignment) * alignment;
    this.length = start + size;
    if (this.length > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.length);
    return start;
  }

  add(bytes: Uint8Array, alignment = 8): number {
    const start = this.reserve(bytes.length, alignment);
    this.buffer.set(bytes, start);
    return start;
  }

  /** Each field is its offset, its value, and its size where that is not a pointer's. */
  record(size: number, fields: (readonly [number, number, number?])[]): Buffer {
    const bytes = Buffer.alloc(size);
    for (const [at, value, width = 4] of fields) bytes.writeUIntLE(value >>> 0, at, width);
    return bytes;
  }

  put(at: number, bytes: Uint8Array): void {
    this.buffer.set(bytes, at);
  }

  string(text: string): number {
    const bytes = Buffer.from(text);
    return this.add(Buffer.concat([this.record(2, [[0, bytes.length, 2]]), bytes, Buffer.alloc(1)]), 2);
  }

  dictionary(names: readonly string[]): number {
    const nodes = names.map((name) => longs(0, this.string(name)));
    return names.length && this.add(Buffer.concat([Buffer.from("_DIC"), words(names.length), longs(0, 0), ...nodes]));
  }

  array(records: readonly Uint8Array[]): number {
    return this.add(Buffer.concat(records));
  }

  finish(magic: string, major: number): Buffer {
    this.put(0, Buffer.from(magic));
    this.put(8, Buffer.from([5, 1, major, 0, 0xff, 0xfe]));
    this.put(0x1c, words(this.length));
    return this.buffer.subarray(0, this.length);
  }
}

const CONTROL_STAGES = ["vertex", "fragment", "geometry", "tess-control", "tess-evaluation", "compute"];
const pages = (bytes: number): number => Math.ceil(bytes / 256) * 256;

export function nvnSections(shader: SwitchShader): { code: Buffer; control: Buffer } {
  const { stage, literals = new Uint8Array(), workgroupSize = [], sharedBytes = 0 } = shader;
  const start = stage === "compute" ? 0x100 : 0x30;
  const literalsAt = pages(start + shader.code.length);
  const code = Buffer.alloc(pages(literalsAt + literals.length));
  code.writeUInt32LE(0x12345678);
  code.set(shader.code, start);
  code.set(literals, literalsAt);
  const control = Buffer.alloc(0x800);
  control.set(words(0x98761234, 1, 14, 0x120, 0xb));
  const type = CONTROL_STAGES.indexOf(stage);
  control.set(words(shader.code.length, literals.length, literalsAt, code.length, start, 32, 0, type), 0x6f8);
  control[0x718] = Number(shader.earlyTests ?? false);
  if (stage === "compute") control.set(words(...workgroupSize, sharedBytes), 0x748);
  return { code, control };
}

export function nvnPack(vertex: SwitchShader, fragment: SwitchShader): Buffer {
  const sections = [fragment, vertex].map(nvnSections);
  const parts = [...sections.map(({ control }) => control), ...sections.map(({ code }) => code)];
  const starts = [0x10];
  for (const part of parts) starts.push(pages(starts.at(-1)! + part.length));
  const pack = Buffer.alloc(starts.pop()!);
  pack.set(words(...starts));
  for (const [index, part] of parts.entries()) pack.set(part, starts[index]);
  return pack;
}

export function epicsh(shader: SwitchShader): Buffer {
  const { code, control } = nvnSections(shader);
  return Buffer.concat([longs(code.length), code, longs(control.length), control]);
}

/** The slots of its inputs, outputs, samplers, uniform buffers and storage buffers, by name. */
export type ReflectedShader = SwitchShader & { slots?: readonly Record<string, number>[] };

const BNSH_STAGES = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"];
const FIRST_VARIATION = 0xc0;

export function bnsh(variations: readonly (readonly ReflectedShader[])[]): Buffer {
  const image = new Image();
  image.reserve(FIRST_VARIATION + 0x40 * variations.length);
  image.put(0x60, Buffer.from("grsc"));
  image.put(0x70, words(4, 0, 0, variations.length, FIRST_VARIATION));
  const stages = new Map<SwitchShader, number>();
  const stageOf = (shader: SwitchShader): number => {
    if (!stages.has(shader)) {
      const { code, control } = nvnSections(shader);
      const fields = Buffer.concat([longs(0, image.add(control), image.add(code)), words(code.length, control.length)]);
      stages.set(shader, image.add(Buffer.concat([fields], 0x40)));
    }
    return stages.get(shader)!;
  };
  const reflectionOf = ({ slots }: ReflectedShader): number => {
    if (!slots) return 0;
    const lists = [0, 1, 2, 3, 4].map((kind) => slots[kind] ?? {});
    const firsts = lists.map((_, kind) => lists.slice(0, kind).flatMap(Object.keys).length);
    const table = image.add(words(...lists.flatMap((list) => Object.values(list))));
    const dictionaries = lists.map((list) => image.dictionary(Object.keys(list)));
    return image.add(Buffer.concat([longs(...dictionaries), words(...firsts.slice(1)), longs(table)], 0x60));
  };
  for (const [index, shaders] of variations.entries()) {
    const byStage = (place: (shader: ReflectedShader) => number): Buffer =>
      longs(...BNSH_STAGES.map((stage) => shaders.filter((shader) => shader.stage === stage).map(place)[0] ?? 0));
    const program = Buffer.alloc(0xa0);
    program.set(byStage(stageOf), 8);
    program.set(longs(image.add(byStage(reflectionOf))), 0x78);
    image.put(FIRST_VARIATION + 0x40 * index + 0x10, longs(image.add(program)));
  }
  return image.finish("BNSH", 2);
}

export interface ShadingModel {
  name: string;
  /** The choices of each. The last option is dynamic. */
  options: Record<string, readonly string[]>;
  /** Each has its index for its slot, in every stage. */
  samplers: readonly string[];
  /** The byte offsets of their members. Likewise. */
  blocks: Record<string, Record<string, number>>;
  programs: readonly { choices: readonly number[]; shaders: readonly SwitchShader[] }[];
}

export function bfsha(models: readonly ShadingModel[], major = 8): Buffer {
  const image = new Image();
  image.reserve(0x38 + 0x40);
  const generation = major < 7 ? 0 : major === 7 ? 1 : 2;
  const pick = (...values: number[]): number => values[generation]!;
  const columns = major >= 8 ? 6 : 4;
  const records = models.map(({ name, options, samplers, blocks, programs }) => {
    const inner = image.add(bnsh(programs.map(({ shaders }) => shaders)), 4096);
    const slots = (count: number): number =>
      image.add(words(...Array.from({ length: count * columns }, (_, at) => Math.floor(at / columns))));
    const optionList = Object.entries(options).map(([option, choices], index) => {
      const word = major === 9 ? 0x24 : 0x1e;
      const fields = [
        [0, image.string(option)],
        [8, image.dictionary(choices)],
        [0x20, 0xf0],
        [word, index, 1],
        [word + 1, 4, 1],
      ] as const;
      return image.record(0x28, [...fields]);
    });
    const blockList = Object.values(blocks).map((members) => {
      const list = Object.values(members).map((offset) => image.record(0x10, [[0x0c, offset + 1, 2]]));
      return longs(image.array(list), image.dictionary(Object.keys(members)), 0, 0);
    });
    const programList = programs.map((_, index) =>
      image.record(major === 4 ? 0x30 : pick(0x38, 0x38, 0x40), [
        [0, slots(samplers.length)],
        [pick(8, 8, 0x10), slots(blockList.length)],
        [pick(0x10, 0x18, 0x20), inner + FIRST_VARIATION + 0x40 * index],
      ]),
    );
    const keys = image.add(words(...programs.flatMap(({ choices }) => choices.map((choice) => choice << 4))));
    const optionNames = Object.keys(options);
    return image.record(pick(0xc0, 0xe8, 0x100), [
      [0, image.string(name)],
      [0x08, image.array(optionList.slice(0, -1))],
      [0x10, image.dictionary(optionNames.slice(0, -1))],
      [0x18, image.array(optionList.slice(-1))],
      [0x20, image.dictionary(optionNames.slice(-1))],
      [0x40, image.dictionary(samplers)],
      [pick(0x48, 0x48, 0x58), image.array(blockList)],
      [pick(0x50, 0x50, 0x60), image.dictionary(Object.keys(blocks))],
      [pick(0x60, 0x78, 0x88), image.array(programList)],
      [pick(0x68, 0x80, 0x90), keys],
      [pick(0x80, 0x98, 0xa8), inner],
      [pick(0xac, 0xd8, 0xe8), programs.length, 2],
      [pick(0xb0, 0xda, 0xea), optionList.length && optionList.length - 1 + 0x100, 2],
      ...(major === 9 ? [0, 1, 2, 3, 4, 5, columns].map((value, at) => [0xf9 + at, value, 1] as const) : []),
    ]);
  });
  image.put(0x20, longs(0x38));
  image.put(
    0x38,
    longs(image.string("archive"), 0, image.array(records), image.dictionary(models.map(({ name }) => name))),
  );
  return image.finish("FSHA    ", major);
}

export function bfres(files: Record<string, Uint8Array>, major = 10): Buffer {
  const image = new Image();
  image.reserve(0xf0);
  const list = Object.values(files).map((bytes) => longs(image.add(bytes, 256), bytes.length));
  image.put(major >= 9 ? 0xb8 : 0x98, longs(image.array(list), image.dictionary(Object.keys(files))));
  return image.finish("FRES    ", major);
}

export function sarc(files: Record<string, Uint8Array>): Buffer {
  const [names, data] = [new Image(), new Image()];
  const rows = Object.entries(files).map(([name, bytes], hash) => {
    const start = data.add(bytes);
    return words(hash, 0x1000000 + names.add(Buffer.from(`${name}\0`), 4) / 4, start, start + bytes.length);
  });
  const contents = (image: Image, parts: Uint8Array[], alignment: number): Buffer =>
    Buffer.concat(
      parts.map((part) => Buffer.concat([part], Math.ceil(part.length / alignment) * alignment)),
      image.reserve(0, alignment),
    );
  const table = Buffer.concat([
    Buffer.from("SFAT"),
    words(0xc + (rows.length << 16), 0x65),
    ...rows,
    Buffer.from("SFNT"),
    words(8),
    contents(
      names,
      Object.keys(files).map((name) => Buffer.from(`${name}\0`)),
      4,
    ),
  ]);
  const body = contents(data, Object.values(files), 8);
  const start = 0x14 + table.length;
  return Buffer.concat([Buffer.from("SARC"), words(0xfeff0014, start + body.length, start, 0x100), table, body]);
}

/** It finds only copies from one byte or from 32 bytes back, which is enough for both lengths of copy and for overlaps. */
export function yaz0(bytes: Uint8Array): Buffer {
  const out = [...Buffer.from("Yaz0"), ...words(bytes.length).reverse(), ...Buffer.alloc(8)];
  let flags = 0;
  for (let at = 0, item = 0; at < bytes.length; item++) {
    if (item % 8 === 0) flags = out.push(0) - 1;
    const runFrom = (distance: number): number => {
      let length = 0;
      while (length < 273 && at + length < bytes.length && bytes[at + length] === bytes[at + length - distance])
        length++;
      return length;
    };
    const distance = runFrom(1) >= runFrom(32) ? 1 : 32;
    const length = runFrom(distance);
    if (length < 3) {
      out[flags]! |= 0x80 >> (item % 8);
      out.push(bytes[at++]!);
      continue;
    }
    out.push(...(length < 18 ? [(length - 2) << 4, distance - 1] : [0, distance - 1, length - 18]));
    at += length;
  }
  return Buffer.from(out);
}
