import type { MemorySource } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { ResourceContext } from "../context.js";
import type { BufferExtent, BufferUse } from "../rules.js";
import type { Pointer } from "../trace/origin-table.js";
import type { Arrays } from "./arrays.js";
import { StorageBuffer, UniformBuffer } from "./bound-memory.js";
import type { Memory, Place } from "./memory.js";
import { isPointer } from "./pointer-buffer.js";

/** The most that Vulkan lets a host ask of a binding's offset. */
const MOST_ALIGNMENT = 256;

/** How else the shader may touch the memory of its buffers. */
export interface RawUse {
  rawReads: boolean;
  rawWrites: boolean;
}

/** The buffers that share memory with another, where one of the two is written. */
export function overlapping(cx: ResourceContext, buffers: readonly BoundBuffer[]): Set<BoundBuffer> {
  if (buffers.length < 2 || !buffers.some(({ use }) => use.written)) return new Set();
  if (cx.host.bufferPlacement === "any") return new Set(buffers);
  const placed = buffers.flatMap((buffer) => buffer.knownSpan() ?? []).sort((a, b) => a.start - b.start);
  const found = new Set<BoundBuffer>();
  // Each sweep finds those that reach one on its side. `sign` mirrors the addresses for the second.
  for (const sign of [1, -1]) {
    let [any, written] = [-Infinity, -Infinity];
    for (const { buffer, start, end } of placed) {
      const [near, far] = sign > 0 ? [start, end] : [-end, -start];
      if (near < (buffer.use.written ? any : written)) found.add(buffer);
      any = Math.max(any, far);
      if (buffer.use.written) written = Math.max(written, far);
    }
    placed.reverse();
  }
  return found;
}

interface Backing {
  memory: Memory;
  /** Origin of how far the buffer starts into its binding, where it does not start with it. */
  bias?: number;
  /** Nothing that the code does can be out of range. */
  inRange: boolean;
}

export class BoundBuffer {
  /** Origin of the number of bytes that the descriptor covers. Undefined for a bare pointer. */
  readonly byteLimit: number | undefined;
  private readonly pointer: Pointer;
  /** Origin of the size of the range to bind. */
  private readonly size: number | undefined;
  private backing: Backing | undefined;

  constructor(
    private readonly cx: ResourceContext,
    private readonly words: readonly number[],
    { byteLimit, size }: BufferExtent,
    readonly use: BufferUse,
  ) {
    this.pointer = [words[0]!, words[1]!];
    this.byteLimit = byteLimit;
    this.size = size;
  }

  bind(arrays: Arrays, { rawReads, rawWrites }: RawUse, overlaps: boolean): void {
    const { origins } = this.cx;
    const inCode = this.use.written ? undefined : origins.codeOffset(this.pointer);
    if (inCode !== undefined) {
      const rest = this.cx.code.length - inCode;
      const bytes = (this.size === undefined ? undefined : origins.constantOf(this.size)) ?? rest;
      this.backing = { memory: arrays.constants(inCode, Math.min(bytes, rest)), inRange: false };
      return;
    }
    const isKernelInput = this.cx.rules.kernel !== undefined && isPointer(this.words);
    const aliased = overlaps || (!isKernelInput && (rawWrites || (rawReads && this.use.written)));
    this.backing = (aliased ? undefined : this.asUniformBuffer()) ?? this.asStorageBuffer(aliased);
  }

  /** `alignment` is that of the offset from the buffer's start. A scalar access ignores its low bits. */
  place(b: Builder, offset: Inst, alignment: number, scalar = false): Place {
    const { memory, bias } = this.backing!;
    if (bias === undefined) return { memory, offset, alignment: scalar ? 4 : alignment };
    // An offset that the host is to find out of range must not wrap round to the start of the binding.
    const capped = this.isCheckedByHost ? b.op(op.umin, offset, b.u32(-MOST_ALIGNMENT)) : offset;
    const biased = b.op(op.iadd, capped, this.cx.value(b, bias));
    const divisor = this.cx.divisorOf("alignment", this.pointer[0], alignment);
    return { memory, offset: biased, alignment: scalar ? 4 : divisor };
  }

  /**
   * The widest access, up to `bytes`, that needs no check against `byteLimit` in the shader, or 0. The host checks
   * whole accesses where the guest checks words, so they agree while no access can lie across the end.
   */
  uncheckedWidth(bytes: number): number {
    const { bias, inRange } = this.backing!;
    if (inRange || this.byteLimit === undefined) return bytes;
    if (!this.isCheckedByHost) return 0;
    const ofSize = this.cx.divisorOf("size", this.byteLimit, Math.max(bytes, 4));
    const width = bias === undefined ? ofSize : this.cx.divisorOf("alignment", this.pointer[0], ofSize);
    return width < 4 ? 0 : Math.min(width, bytes);
  }

  /** Whether the end lies where no access of this size and alignment can straddle it. */
  endsOn(bytes: number): boolean {
    const limit = this.byteLimit === undefined ? undefined : this.cx.origins.constantOf(this.byteLimit);
    return limit !== undefined && limit % bytes === 0;
  }

  private get isCheckedByHost(): boolean {
    const { memory } = this.backing!;
    return (
      memory instanceof StorageBuffer && memory.forgiving && this.size !== undefined && this.size === this.byteLimit
    );
  }

  private get sizeHint(): number | undefined {
    const { origins, rules } = this.cx;
    const low = origins.row(this.pointer[0]);
    return low.op === "bank" ? origins.add({ ...low, offset: low.offset + rules.banks!.sizeAfterAddress }) : undefined;
  }

  /** Undefined where it is empty, or the state does not say where it lies. */
  knownSpan(): { buffer: BoundBuffer; start: number; end: number } | undefined {
    const { origins } = this.cx;
    const address = origins.knownAddress(this.pointer);
    const size = this.size ?? this.sizeHint;
    if (address === undefined) return undefined;
    // At least what `resolveBindings` will see: it rounds the start down, and the end up to a word or a row.
    const slack = address % this.cx.host.profile.storageBufferAlignment;
    const stated = size === undefined ? undefined : origins.known(size);
    // A bare pointer with no size after it may reach the end of its allocation.
    const whole = this.size === undefined && !stated ? this.cx.state.allocationAt?.(address) : undefined;
    const bytes = whole ? whole.address + whole.size - address : stated;
    const start = address - slack;
    if (bytes === 0) return undefined;
    return { buffer: this, start, end: start + (bytes === undefined ? 1 : Math.ceil((bytes + slack) / 16) * 16) };
  }

  /** Constants at fixed offsets, which GPUs read fastest from a uniform buffer. Never on a guess. */
  private asUniformBuffer(): Backing | undefined {
    const { origins, host } = this.cx;
    const { uniformBufferAlignment: alignment, uniformBufferBytes } = host.profile;
    const { vector, coherent, reach } = this.use;
    if (vector || coherent || reach > uniformBufferBytes || host.bufferPlacement === "any") return undefined;
    const tooShort =
      this.byteLimit === undefined ? origins.constant(0) : origins.applyTo("less", this.byteLimit, reach);
    const low = origins.known(this.pointer[0]);
    if (low === undefined || low % alignment !== 0 || origins.known(tooShort) !== 0) return undefined;
    origins.relyOnZero("alignment", this.pointer[0], alignment - 1);
    origins.relyOnZero("size", tooShort, 1);
    const source = this.source(origins.constant(Math.ceil(reach / 16) * 16), 1);
    return { memory: new UniformBuffer(this.cx, "constants#", source, reach), inRange: true };
  }

  private asStorageBuffer(aliased: boolean): Backing {
    const { origins, host } = this.cx;
    const alignment = Math.max(host.profile.storageBufferAlignment, 4);
    const aligned =
      host.bufferPlacement === "specialize" && origins.relyOnZero("alignment", this.pointer[0], alignment - 1);
    const source = this.source(this.size, aligned ? 1 : alignment);
    const memory = new StorageBuffer(this.cx, "buffer#", source, { written: this.use.written, aliased });
    return {
      memory,
      bias: aligned ? undefined : origins.applyTo("and", this.pointer[0], alignment - 1),
      inRange: false,
    };
  }

  private source(size: number | undefined, roundDownTo: number): MemorySource {
    const { origins } = this.cx;
    const source: MemorySource = { kind: "memory", address: origins.exportPointer(this.pointer), roundDownTo };
    const { sizeHint } = this;
    if (size !== undefined) source.size = origins.export(size);
    else if (sizeHint !== undefined) source.sizeHint = origins.export(sizeHint);
    if (!isPointer(this.words)) source.descriptor = this.words.map((word) => origins.export(word));
    return source;
  }
}
