/**
 * Finds what the code does with each buffer, binds it, and hands its accesses to its kind of descriptor.
 *
 *   bufferLoad(descriptor(origins…), offset)   →   load(accessChain(buffer0, 0, offset >> 2))
 *
 * A descriptor that is only known at run time is used through its address, with the same checks.
 */

import type { Builder } from "../../ir/builder.js";
import { accessOps, guestAccessOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { ResourceContext } from "../context.js";
import type { BufferAccess, BufferDescriptor, BufferUse } from "../rules.js";
import type { Pointer } from "../trace/origin-table.js";
import type { Arrays } from "./arrays.js";
import { BoundBuffer, overlapping, type RawUse } from "./buffer-bindings.js";
import { isPointer, PointerBuffer } from "./pointer-buffer.js";
import type { Pointers } from "./pointers.js";

const BUFFER_ACCESSES = accessOps("buffer");

const UNUSED: BufferUse = {
  scalar: false,
  vector: false,
  written: false,
  coherent: false,
  reach: 0,
  indexed: false,
  components: 0,
};

interface Buffer {
  use: BufferUse;
  descriptor: BufferDescriptor;
  /** Undefined where the descriptor is not traced. */
  words: readonly number[] | undefined;
  bound?: BoundBuffer;
}

/** Undefined for any other instruction. */
export function bufferAccessOf(b: Builder, inst: Inst): BufferAccess | undefined {
  const order = inst.op === op.coherentScalarBufferLoad ? op.coherentScalarBufferLoad.of(inst) : undefined;
  if (inst.op !== op.scalarBufferLoad && !order) return BUFFER_ACCESSES.has(inst.op) ? guestAccessOf(inst) : undefined;
  const address = [inst.args[0]!, b.u32(0), b.u32(order ? 0 : 4 * op.scalarBufferLoad.of(inst)), inst.args[1]!];
  return {
    kind: "load",
    space: "buffer",
    predicate: b.bool(true),
    address,
    data: [],
    bytes: 4,
    scalar: true,
    coherent: order?.coherent,
    streaming: order?.streaming,
  };
}

export class Buffers {
  private readonly all: Buffer[] = [];
  private readonly byDescriptor = new Map<Inst | string, Buffer>();
  /** These reach as far as their format says, which may be guessed from all of them together. */
  private readonly formatted: [access: BufferAccess, start: number][] = [];

  private lastDescriptor: Inst | undefined;
  private lastBuffer: Buffer | undefined;

  constructor(
    private readonly cx: ResourceContext,
    private readonly arrays: Arrays,
    private readonly pointers: Pointers,
  ) {}

  /** To be called for every access before `bind`. */
  survey(access: BufferAccess): void {
    const [descriptor, index, offset, scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    const { use } = this.bufferOf(descriptor);
    const fixed = offset.op === op.constant && scalarOffset.op === op.constant;
    const start = fixed ? Number(offset.data) + Number(scalarOffset.data) : Infinity;
    use.reach = Math.max(use.reach, start + (access.format === undefined ? access.bytes : 0));
    if (access.scalar) use.scalar = true;
    else use.vector = true;
    use.written ||= access.kind !== "load";
    use.coherent ||= access.coherent !== undefined;
    use.indexed ||= index.op !== op.constant;
    if (access.format === undefined) return;
    use.components = Math.max(use.components, access.bytes / 4);
    this.formatted.push([access, start]);
  }

  /** Whether some access goes by address, and whether one of those writes. */
  get unbound(): { reads: boolean; writes: boolean } {
    const loose = this.all.filter((buffer) => !buffer.words && !buffer.descriptor.isScratch?.());
    return { reads: loose.length > 0, writes: loose.some(({ use }) => use.written) };
  }

  get anyWritten(): boolean {
    return this.all.some((buffer) => buffer.use.written && !buffer.descriptor.isScratch?.());
  }

  /** `throughArena` leaves the lanes' own accesses without bindings, but for those to the shader's file. */
  bind(raw: RawUse, throughArena: boolean): void {
    for (const [access, start] of this.formatted) {
      const { use, descriptor } = this.bufferOf(access.address[0]!);
      const bytes = descriptor.texelBytes!(access);
      if (bytes !== undefined) use.reach = Math.max(use.reach, start + bytes);
    }
    const buffers: BoundBuffer[] = [];
    for (const buffer of this.all) {
      if (!buffer.words || buffer.descriptor.isScratch?.()) continue;
      const pointer: Pointer = [buffer.words[0]!, buffer.words[1]!];
      if (throughArena && buffer.use.vector && this.cx.origins.codeOffset(pointer) === undefined) continue;
      buffer.bound = new BoundBuffer(this.cx, buffer.words, buffer.descriptor.extent(buffer.words), buffer.use);
      buffers.push(buffer.bound);
    }
    const shared = overlapping(this.cx, buffers);
    for (const buffer of buffers) buffer.bind(this.arrays, raw, shared.has(buffer));
  }

  access(b: Builder, access: BufferAccess): Inst[] {
    const { descriptor, bound } = this.bufferOf(access.address[0]!);
    return descriptor.access(b, access, { bound, pointers: this.pointers, arrays: this.arrays });
  }

  private bufferOf(descriptor: Inst): Buffer {
    if (descriptor === this.lastDescriptor) return this.lastBuffer!;
    const words = this.cx.tracer.descriptor(descriptor);
    const key = words?.join() ?? descriptor;
    let buffer = this.byDescriptor.get(key);
    if (!buffer) {
      const use = { ...UNUSED };
      const { cx } = this;
      const kind = isPointer(descriptor.args) ? new PointerBuffer(cx, use) : cx.rules.buffer!(cx, descriptor, use);
      buffer = { use, descriptor: kind, words };
      this.byDescriptor.set(key, buffer);
      this.all.push(buffer);
    }
    this.lastDescriptor = descriptor;
    this.lastBuffer = buffer;
    return buffer;
  }
}
