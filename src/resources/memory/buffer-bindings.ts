/** Gives each traced buffer its binding: decides its kind, its size, and how much checking is left to the shader. */
import { RangeCheck } from "../../guests/amd/descriptors/layouts.js";
import type { MemorySource } from "../../host/reflection.js";
import { type MemoryRange, rangesOverlap } from "../../host/resolve.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { Lowering } from "../lowering.js";
import type { Pointer } from "../trace/origin-table.js";
import type { Arrays } from "./arrays.js";
import { StorageBuffer, UniformBuffer } from "./bound-memory.js";
import type { BufferFields } from "./buffer-fields.js";
import type { Memory, Place } from "./memory.js";

/** Maxwell drivers keep a buffer's size after its address. */
const SIZE_AFTER_ADDRESS = 8;

/** What the code does with one buffer. */
export interface BufferUse {
  scalar: boolean;
  vector: boolean;
  written: boolean;
  coherent: boolean;
  /** How far its accesses reach from the start of a record; infinite where that is not constant. */
  reach: number;
}

/** What else in the shader may touch the same memory. */
export interface Neighbours {
  buffers: readonly BoundBuffer[];
  rawReads: boolean;
  rawWrites: boolean;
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

  /** `fields` is undefined for a bare pointer. */
  constructor(
    private readonly lowering: Lowering,
    private readonly words: readonly number[],
    private readonly fields: BufferFields | undefined,
    private readonly use: BufferUse,
  ) {
    const { origins } = lowering;
    this.pointer = [words[0]!, words[1]!];
    if (words.length === 3) {
      this.byteLimit = words[2]!;
      this.size = this.byteLimit;
    } else if (!fields) this.size = Number.isFinite(use.reach) ? origins.constant(use.reach) : undefined;
    else if (fields.fixed("rangeCheck") === RangeCheck.Bytes) {
      this.byteLimit = words[2]!;
      this.size = fields.fixed("swizzled") ? undefined : this.byteLimit;
    } else {
      this.byteLimit = origins.apply("mul", words[2]!, origins.applyTo("max", fields.origin("stride")!, 1));
      this.size = use.vector ? this.sizeOfRecords(fields) : this.byteLimit;
    }
  }

  bind(arrays: Arrays, neighbours: Neighbours): void {
    const { origins } = this.lowering;
    const inCode = this.use.written ? undefined : origins.codeOffset(this.pointer);
    if (inCode !== undefined) {
      const rest = this.lowering.context.code.length - inCode;
      const bytes = (this.size === undefined ? undefined : origins.constantOf(this.size)) ?? rest;
      this.backing = { memory: arrays.constants(inCode, Math.min(bytes, rest)), inRange: false };
      return;
    }
    const aliased = this.mayAlias(neighbours);
    this.backing = (aliased ? undefined : this.asUniformBuffer()) ?? this.asStorageBuffer(aliased);
  }

  /** `alignment` is that of the offset from the buffer's start. */
  place(b: Builder, offset: Inst, alignment: number): Place {
    const { memory, bias } = this.backing!;
    if (bias === undefined) return { memory, offset, alignment };
    const biased = b.op(op.iadd, offset, this.lowering.value(b, bias));
    return { memory, offset: biased, alignment: this.lowering.divisorOf("alignment", this.pointer[0], alignment) };
  }

  /**
   * The widest access, up to `bytes`, that needs no check against `byteLimit` in the shader, or 0. The host checks
   * whole accesses where the guest checks words, so they agree while no access can lie across the end.
   */
  uncheckedWidth(bytes: number): number {
    const { memory, bias, inRange } = this.backing!;
    if (inRange || this.byteLimit === undefined) return bytes;
    if (!(memory instanceof StorageBuffer && memory.forgiving) || bias !== undefined || this.size !== this.byteLimit) {
      return 0;
    }
    const width = this.lowering.divisorOf("size", this.byteLimit, Math.max(bytes, 4));
    return width < 4 ? 0 : Math.min(width, bytes);
  }

  /** The last record need not be whole, and a record's fields may lie past its stride. */
  private sizeOfRecords(fields: BufferFields): number | undefined {
    const { origins } = this.lowering;
    const { reach, scalar } = this.use;
    if (
      !Number.isFinite(reach) ||
      scalar ||
      fields.fixed("swizzled") ||
      fields.fixed("rangeCheck") === RangeCheck.NotEmpty
    ) {
      return undefined;
    }
    const records = this.words[2]!;
    const lastStart = origins.apply("mul", origins.applyTo("sub", records, 1), fields.origin("stride")!);
    return origins.select(records, origins.applyTo("add", lastStart, reach), origins.constant(0));
  }

  private get sizeHint(): number | undefined {
    const { origins } = this.lowering;
    const low = origins.row(this.pointer[0]);
    return low.op === "bank" ? origins.add({ ...low, offset: low.offset + SIZE_AFTER_ADDRESS }) : undefined;
  }

  private get knownRange(): MemoryRange | undefined {
    const { origins } = this.lowering;
    const address = origins.knownAddress(this.pointer);
    const size = this.size ?? this.sizeHint;
    if (address === undefined) return undefined;
    // At least what `resolveBindings` will see: it rounds the start down, and the end up to a word or a row.
    const slack = address % this.lowering.host.profile.storageBufferAlignment;
    const bytes = size === undefined ? undefined : origins.known(size);
    return { address: address - slack, size: bytes && Math.ceil((bytes + slack) / 16) * 16 };
  }

  private mayAlias({ buffers, rawReads, rawWrites }: Neighbours): boolean {
    const isKernelInput = this.lowering.context.state.kernel !== undefined && !this.fields;
    if (!isKernelInput && (rawWrites || (rawReads && this.use.written))) return true;
    const mine = this.knownRange;
    return buffers.some((other) => {
      if (other === this || !(other.use.written || this.use.written)) return false;
      const theirs = other.knownRange;
      return this.lowering.host.bufferPlacement === "any" || (mine && theirs && rangesOverlap(mine, theirs));
    });
  }

  /** Constants at fixed offsets, which GPUs read fastest from a uniform buffer. Never on a guess. */
  private asUniformBuffer(): Backing | undefined {
    const { origins, host } = this.lowering;
    const { uniformBufferAlignment: alignment, uniformBufferBytes } = host.profile;
    const { vector, reach } = this.use;
    if (vector || reach > uniformBufferBytes || host.bufferPlacement === "any") return undefined;
    const tooShort =
      this.byteLimit === undefined ? origins.constant(0) : origins.applyTo("less", this.byteLimit, reach);
    const low = origins.known(this.pointer[0]);
    if (low === undefined || low % alignment !== 0 || origins.known(tooShort) !== 0) return undefined;
    origins.relyOnZero("alignment", this.pointer[0], alignment - 1);
    origins.relyOnZero("size", tooShort, 1);
    const source = this.source(origins.constant(Math.ceil(reach / 16) * 16), 1);
    return { memory: new UniformBuffer(this.lowering, "constants#", source, reach), inRange: true };
  }

  private asStorageBuffer(aliased: boolean): Backing {
    const { origins, host } = this.lowering;
    const alignment = Math.max(host.profile.storageBufferAlignment, 4);
    const aligned =
      host.bufferPlacement === "specialize" && origins.relyOnZero("alignment", this.pointer[0], alignment - 1);
    const source = this.source(this.size, aligned ? 1 : alignment);
    const { written, coherent } = this.use;
    const memory = new StorageBuffer(this.lowering, "buffer#", source, { written, coherent, aliased });
    return {
      memory,
      bias: aligned ? undefined : origins.applyTo("and", this.pointer[0], alignment - 1),
      inRange: false,
    };
  }

  private source(size: number | undefined, roundDownTo: number): MemorySource {
    const { origins } = this.lowering;
    const source: MemorySource = { kind: "memory", address: origins.exportPointer(this.pointer), roundDownTo };
    const { sizeHint } = this;
    if (size !== undefined) source.size = origins.export(size);
    else if (sizeHint !== undefined) source.sizeHint = origins.export(sizeHint);
    if (this.fields) source.descriptor = this.words.map((word) => origins.export(word));
    return source;
  }
}
