/**
 * A draw program as bytes, with all that a native host needs to make the shader's pipeline.
 * `Program` in include/wavelift/program.hpp reads them. Every number is an unsigned LEB128, and a list starts with its length.
 */
import { STAGES } from "../../guests/state.js";
import type {
  BufferResource,
  DrawBuffer,
  ImageResource,
  Reflection,
  SamplerResource,
  VertexBuffer,
} from "../reflection.js";
import type { DrawProgram } from "./derive.js";
import type { Placed } from "./placed.js";
import type { Note, Routine } from "./program.js";
import { formatNumber, SHAPES } from "./records.js";

/** It changes only where an older host would misread a program, or a frame of `serve`. */
export const KIT_REVISION = 1;

// These are in the orders of include/wavelift.h.
const TYPES = ["storage-buffer", "uniform-buffer", "sampled-image", "storage-image", "sampler", "vertex-buffer"];
const SOURCES = [
  "descriptors",
  "memory",
  "bank",
  "bytes",
  "arena",
  "shared",
  "work",
  "indices",
  "vertices",
  "feedback",
  "counters",
];
const TEXEL_TYPES = ["float", "uint", "sint"];
const NOTE_KINDS: readonly Note["kind"][] = ["subject", "stale", "misfit", "other-code", "fault"];

class Writer {
  readonly bytes: number[] = [];

  numbers(...numbers: number[]): void {
    for (let rest of numbers) {
      for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.bytes.push((rest % 0x80) | 0x80);
      this.bytes.push(rest);
    }
  }

  list<Item>(items: ArrayLike<Item>, write: (item: Item) => void): void {
    this.numbers(items.length);
    for (let index = 0; index < items.length; index++) write(items[index]!);
  }

  blob(bytes: ArrayLike<number>): void {
    this.list(bytes, (byte) => this.bytes.push(byte));
  }

  text(text: string): void {
    this.blob(new TextEncoder().encode(text));
  }
}

function flags(...bits: unknown[]): number {
  return bits.reduce((all: number, bit, index) => (bit ? all | (1 << index) : all), 0);
}

/** `shader` is the place, among a pipeline's shaders, of the one whose state it takes. */
export function encodeProgram(reflection: Reflection, program: DrawProgram, shader = 0): Uint8Array {
  const { stage, needs, entryPoints, push_constants: pushed } = reflection;
  const { main, buffers, images, samplers } = program;
  const { name = "main", workgroup_size: size = [0, 0, 0] } = entryPoints[0] ?? {};
  const out = new Writer();
  out.numbers(KIT_REVISION, STAGES.indexOf(stage), shader, needs.subgroupSize ?? 0, ...size);
  out.numbers(
    flags(needs.fullSubgroups, needs.groupsInTurn, needs.pointers, needs.pointers?.written, needs.codeInMemory),
  );
  out.numbers(pushed[0]?.offset ?? 0, pushed.length, program.pushConstants);
  out.text(name);
  out.list(main.callees, (callee) => out.blob(routineBytes(callee)));
  out.blob(routineBytes(main));
  const bindings = [...buffers, ...images, ...samplers].map(bindingNumbers);
  out.list([...bindings, ...(reflection.drawBuffers ?? []).map(drawBufferNumbers)], (each) => out.numbers(...each));
  return Uint8Array.from(out.bytes);
}

function bindingNumbers(placed: Placed<BufferResource | ImageResource | SamplerResource>): number[] {
  const { resource, type, at, count, bytesAt } = placed;
  const { readonly, depth, shape, texelType, format, level = 0, scaledBit } = resource as Partial<ImageResource>;
  const {
    bank = 0,
    optional,
    bytesPerGroup,
  } = resource.source as { bank?: number; optional?: boolean; bytesPerGroup?: number };
  const { stride, perInstance, block_size: size } = resource as Partial<VertexBuffer>;
  const source = bytesAt !== undefined ? "bytes" : "aliased" in resource ? resource.source.kind : "descriptors";
  const isWritten = readonly === false || (type === "storage-image" && !readonly);
  return [
    ...[TYPES.indexOf(type), SOURCES.indexOf(source), resource.set, resource.binding, count],
    ...[flags(isWritten, optional, depth, perInstance), bank, bytesPerGroup ?? stride ?? size ?? 0],
    ...[SHAPES.indexOf(shape ?? "1d"), TEXEL_TYPES.indexOf(texelType ?? "float"), format ? formatNumber(format) : 0],
    ...[level, scaledBit === undefined ? 0 : 2 ** scaledBit, at, bytesAt ?? 0],
  ];
}

function drawBufferNumbers({ kind, index = 0, set, binding, readonly }: DrawBuffer): number[] {
  return [0, SOURCES.indexOf(kind), set, binding, 1, flags(!readonly), index, ...Array(8).fill(0)];
}

const encoded = new WeakMap<Routine, number[]>();

function routineBytes(routine: Routine): number[] {
  if (!encoded.has(routine)) {
    const { outputWords, repeats, registers, lists, rows, notes } = routine;
    const out = new Writer();
    out.numbers(outputWords, repeats);
    for (const numbers of [registers, lists, rows]) out.list(numbers, (number) => out.numbers(number));
    const texts = [...new Set(notes.map(({ text }) => text))];
    out.list(texts, (text) => out.text(text));
    out.list(notes, ({ kind, text }) => out.numbers(NOTE_KINDS.indexOf(kind), texts.indexOf(text)));
    encoded.set(routine, out.bytes);
  }
  return encoded.get(routine)!;
}
