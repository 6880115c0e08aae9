/** Memory that is an array in the shader itself: scratch memory, and tables of constants. */

import { ASSUMED, assume } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { accessOps, guestAccessOf } from "../../ir/guest.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { type ArrayType, arrayType, U32 } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import { getOrMake } from "../../support/maps.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { rangeOf } from "../trace/ranges.js";
import { withoutConstant } from "../trace/tracer.js";
import { perform, type Transfer } from "./access.js";
import { type Element, elementIndex, type Memory, type Place, sizeOf } from "./memory.js";

/** What is declared where the code uses such memory and the state gives it no size. */
const DEFAULT_SCRATCH_BYTES = 1024;
const MOST_GUESSED_BYTES = 1 << 18;
const SPARE_BYTES = 4;
const SCRATCH_ACCESSES = accessOps("scratch");

/** An index past the end is undefined in SPIR-V, so it is clamped. */
class ArrayMemory implements Memory {
  readonly unit = U32;
  readonly scope = undefined;
  readonly forgiving = true;
  private readonly variables = new Map<Element, Global>();

  /** What is never written can have a copy for each type. */
  constructor(
    readonly bytes: number,
    private readonly isConstant: boolean,
    private readonly declare: (type: ArrayType) => Global,
  ) {}

  allows(type: Element): boolean {
    return this.isConstant && type.kind === "vector" && this.bytes % sizeOf(type) === 0;
  }

  pointer(b: Builder, offset: Inst, type: Element): Inst {
    return this.unitPointer(b, elementIndex(b, offset, type), type);
  }

  unitPointer(b: Builder, index: Inst, type: Element = U32): Inst {
    const count = this.bytes / sizeOf(type);
    const variable = getOrMake(this.variables, type, () => this.declare(arrayType(type, count)));
    return b.accessChain(
      variable,
      possibleBits(index) >>> 0 < count ? index : withLiteral(b, op.umin, index, count - 1),
    );
  }
}

export class Arrays {
  /** By name and slot. */
  private readonly own = new Map<string, ArrayMemory>();
  private readonly tables = new Map<string, ArrayMemory>();

  /** The largest constant that is added to an offset into scratch memory. */
  private furthestScratch = 0;

  constructor(
    private readonly cx: ResourceContext,
    accesses: readonly Inst[],
  ) {
    for (const inst of accesses) {
      const access = SCRATCH_ACCESSES.has(inst.op) ? guestAccessOf(inst) : undefined;
      if (!access || access.array) continue;
      const offset = access.address[0]!;
      const constant = offset.op === op.constant ? Number(offset.data) | 0 : withoutConstant(offset)[1];
      this.furthestScratch = Math.max(this.furthestScratch, Math.min(constant & ~3, MOST_GUESSED_BYTES));
    }
  }

  /** Out of range, a word reads as zero and takes no write. Indexes are clamped to a spare word, which needs no branch. */
  accessScratch(b: Builder, access: Transfer, offset: Inst): Inst[] {
    const { slot = 0, array } = access;
    const memory = getOrMake(this.own, `${array?.name} ${slot}`, () =>
      array ? this.declarePrivate(array.name, array.bytes) : this.declareScratch(),
    );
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
      const name = `constants${this.tables.size}`;
      table = new ArrayMemory(words.byteLength, true, (type) => {
        const size = sizeOf(type.element) / 4;
        const variable = module.addVariable(StorageClass.Private, type, name);
        const vectors = () =>
          times(words.length / size, (index) => [...words.subarray(size * index, size * (index + 1))]);
        variable.initializer = module.addConstant(type, size === 1 ? [...words] : vectors());
        return variable;
      });
      this.tables.set(key, table);
    }
    return table;
  }

  private placeIn(memory: Memory, { bytes }: Transfer, offset: Inst): Place {
    return { memory, offset, alignment: this.cx.alignmentOf(offset, Math.min(bytes, 4)) };
  }

  private declareScratch(): ArrayMemory {
    const { module, rules } = this.cx;
    const field = rules.scratchField ?? ASSUMED.privateBytes.field;
    const bytes =
      module.scratchBytes ||
      assume(
        this.cx.assumptions,
        { ...ASSUMED.privateBytes, field },
        DEFAULT_SCRATCH_BYTES + this.furthestScratch,
        "the code uses this memory, and nothing gives its size",
      );
    return this.declarePrivate("scratch", bytes);
  }

  private declarePrivate(name: string, bytes: number): ArrayMemory {
    const words = Math.ceil((bytes + SPARE_BYTES) / 4);
    return new ArrayMemory(4 * words, false, (type) => this.cx.module.addVariable(StorageClass.Private, type, name));
  }
}
