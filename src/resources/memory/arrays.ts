/** Memory that is an array in the shader itself: shared memory, scratch memory, and tables of constants. */

import type { AssumptionRow } from "../../host/assumptions.js";
import { ASSUMED, assume } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { guestAccessOf } from "../../ir/guest.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, type ScalarType, U32, U64 } from "../../ir/types.js";
import { Scope, StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { rangeOf } from "../trace/ranges.js";
import { withoutConstant } from "../trace/tracer.js";
import { perform, type Transfer } from "./access.js";
import { elementIndex, type Memory, type Place, sizeOf } from "./memory.js";

/** What is declared where the code uses such memory and the state gives it no size. */
const DEFAULT_SHARED_BYTES = 16384;
const DEFAULT_SCRATCH_BYTES = 1024;
const MOST_GUESSED_BYTES = 1 << 18;
const SPARE_BYTES = 4;

/** An index past the end is undefined in SPIR-V, so it is clamped. */
class ArrayMemory implements Memory {
  readonly forgiving = true;

  constructor(
    private readonly variable: Global,
    readonly unit: ScalarType,
    readonly bytes: number,
    readonly scope: number | undefined,
    private readonly clamps = true,
  ) {}

  /** For accesses that only run once their range is checked. */
  unclamped(): ArrayMemory {
    return new ArrayMemory(this.variable, this.unit, this.bytes, this.scope, false);
  }

  allows(): boolean {
    return false;
  }

  pointer(b: Builder, offset: Inst): Inst {
    return this.unitPointer(b, elementIndex(b, offset, this.unit));
  }

  unitPointer(b: Builder, index: Inst): Inst {
    const last = Math.ceil(this.bytes / sizeOf(this.unit)) - 1;
    return b.accessChain(
      this.variable,
      !this.clamps || possibleBits(index) >>> 0 <= last ? index : withLiteral(b, op.umin, index, last),
    );
  }
}

export class Arrays {
  private shared: ArrayMemory | undefined;
  /** By slot. */
  private readonly scratch: ArrayMemory[] = [];
  private readonly registers: ArrayMemory[] = [];
  private readonly tables = new Map<string, ArrayMemory>();
  private wideSharedAtomics = false;

  /** The largest constant that is added to an offset into scratch memory. */
  private furthestScratch = 0;

  constructor(
    private readonly cx: ResourceContext,
    accesses: readonly Inst[],
  ) {
    for (const inst of accesses) {
      const access = guestAccessOf(inst);
      if (inst.type === U64 && (access?.space === "shared" || access?.space === "flat")) this.wideSharedAtomics = true;
      if (access?.space !== "scratch" || access.registerBytes) continue;
      const offset = access.address[0]!;
      const constant = offset.op === op.constant ? Number(offset.data) | 0 : withoutConstant(offset)[1];
      this.furthestScratch = Math.max(this.furthestScratch, Math.min(constant & ~3, MOST_GUESSED_BYTES));
    }
  }

  /** Out of range, shared memory reads as zero and drops writes. */
  accessShared(b: Builder, access: Transfer, offset: Inst): Inst[] {
    this.shared ??= this.declareShared();
    const last = this.shared.bytes - access.bytes;
    const inRange =
      possibleBits(offset) >>> 0 <= last ? b.bool(true) : withLiteral(b, op.ult, offset, Math.max(last + 1, 0));
    const memory = access.kind === "load" ? this.shared : this.shared.unclamped();
    return perform(b, access, this.placeIn(memory, access, offset), inRange);
  }

  /** Word by word, the same holds for scratch memory. Its indexes are clamped to a spare word, which needs no branch. */
  accessScratch(b: Builder, access: Transfer, offset: Inst): Inst[] {
    const { slot = 0, registerBytes } = access;
    const arrays = registerBytes ? this.registers : this.scratch;
    arrays[slot] ??= registerBytes ? this.declarePrivate("registers", registerBytes) : this.declareScratch();
    const memory = arrays[slot];
    const [, furthest] = rangeOf(offset);
    return perform(b, access, this.placeIn(memory, access, offset)).map((word, index) => {
      const end = Math.max(memory.bytes - SPARE_BYTES - 4 * index, 0);
      return furthest < end ? word : b.select(withLiteral(b, op.ult, offset, end), word, b.fn.zero(word.type));
    });
  }

  /** A part of the shader's file, built into the output. */
  constants(start: number, bytes: number): Memory {
    const key = `${start} ${bytes}`;
    let table = this.tables.get(key);
    if (!table) {
      const words = new Uint32Array(Math.max(Math.ceil(bytes / 4), 1));
      new Uint8Array(words.buffer).set(this.cx.code.subarray(start, start + bytes));
      const { module } = this.cx;
      const type = arrayType(U32, words.length);
      const initializer = module.addConstant(type, [...words]);
      const variable = module.addVariable(StorageClass.Private, type, `constants${this.tables.size}`);
      variable.initializer = initializer;
      table = new ArrayMemory(variable, U32, 4 * words.length, undefined);
      this.tables.set(key, table);
    }
    return table;
  }

  private placeIn(memory: Memory, { bytes }: Transfer, offset: Inst): Place {
    return { memory, offset, alignment: this.cx.alignmentOf(offset, Math.min(bytes, 4)) };
  }

  /** One variable cannot have two types, so 64-bit atomics make every element that wide. */
  private declareShared(): ArrayMemory {
    const { module, host, stage } = this.cx;
    if (stage !== "compute") {
      throw unsupported(`a Vulkan ${stage} shader has no memory that its invocations share`, {
        advice: "Check the stage, or replace this shader.",
      });
    }
    const unit = this.wideSharedAtomics && host.profile.features.shaderSharedInt64Atomics ? U64 : U32;
    const bytes = module.sharedBytes || this.assumeSize(ASSUMED.sharedBytes, DEFAULT_SHARED_BYTES);
    const variable = module.addVariable(
      StorageClass.Workgroup,
      arrayType(unit, Math.ceil(bytes / sizeOf(unit))),
      "lds",
    );
    return new ArrayMemory(variable, unit, bytes, Scope.Workgroup);
  }

  private declareScratch(): ArrayMemory {
    const { module, rules } = this.cx;
    const field = rules.scratchField ?? ASSUMED.privateBytes.field;
    const bytes =
      module.scratchBytes ||
      this.assumeSize({ ...ASSUMED.privateBytes, field }, DEFAULT_SCRATCH_BYTES + this.furthestScratch);
    return this.declarePrivate("scratch", bytes);
  }

  private declarePrivate(name: string, bytes: number): ArrayMemory {
    const words = Math.ceil((bytes + SPARE_BYTES) / 4);
    const variable = this.cx.module.addVariable(StorageClass.Private, arrayType(U32, words), name);
    return new ArrayMemory(variable, U32, 4 * words, undefined);
  }

  private assumeSize(row: AssumptionRow, bytes: number): number {
    return assume(this.cx.assumptions, row, bytes, "the code uses this memory, and nothing gives its size");
  }
}
