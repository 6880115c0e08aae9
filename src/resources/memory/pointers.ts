/** Raw guest pointers: translated as the host chooses, then used as device addresses or as offsets into the arena. */

import type { Needs } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { annotation } from "../../ir/module.js";
import type { Literals } from "../../ir/op.js";
import { Coherence } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { pointerType, structType, type Type, U32, U64 } from "../../ir/types.js";
import { Decoration, MemoryAccess, Scope, StorageClass } from "../../spirv-binary/enums.js";
import { bitField, onlyIf, type ResourceContext, withLiteral } from "../context.js";
import { perform, type Transfer } from "./access.js";
import { hostAllows, StorageBuffer } from "./bound-memory.js";
import { advance, type Element, loadElement, type Memory, type Place, sizeOf } from "./memory.js";

const ADDRESS_MASK = 2n ** 48n - 1n;
const ENTRY_SHIFT = 3;

const [WORD_BLOCK, PAIR_BLOCK] = [U32, U64].map((type) =>
  structType([{ type, name: "value", decorations: [annotation(Decoration.Offset, 0)] }], {
    decorations: [annotation(Decoration.Block)],
  }),
);

/** The memory from one device address on. */
class DeviceMemory implements Memory {
  readonly unit = U32;
  readonly scope = Scope.Device;
  readonly forgiving = false;

  constructor(
    private readonly base: Inst,
    private readonly cx: ResourceContext,
  ) {}

  allows(type: Element): boolean {
    return hostAllows(this.cx.host.profile.features, type);
  }

  pointer(b: Builder, offset: Inst, type: Element, pointee: Type = type): Inst {
    const start = withLiteral(b, op.bitAnd, offset, -sizeOf(type));
    const address = b.op(op.iadd, this.base, b.convert(op.uconvert, U64, start));
    return b.convert(op.toPointer, pointerType(StorageClass.PhysicalStorageBuffer, pointee), address);
  }

  /** SPIRV-Cross takes an atomic only on a member of a block, through a pointer that was loaded from a variable. */
  atomicPointer(b: Builder, offset: Inst, type: Element): Inst {
    const pointer = this.pointer(b, offset, type, type === U64 ? PAIR_BLOCK : WORD_BLOCK);
    const aliased = [annotation(Decoration.AliasedPointer)];
    const holder = this.cx.module.addVariable(StorageClass.Private, pointer.type, "target", aliased);
    b.store(holder, pointer);
    return b.accessChain(b.load(holder), b.u32(0));
  }

  operands(type: Element): Literals {
    return [MemoryAccess.Aligned, sizeOf(type)];
  }
}

export class Pointers {
  /** Undefined until a pointer is used. */
  needs: Needs["pointers"];
  /** Whether anything in the shader may write what pointers reach. */
  mayChange = true;
  private arena: StorageBuffer | undefined;
  private lastScalar: { address: Inst; block: unknown; place: Place } | undefined;

  constructor(private readonly cx: ResourceContext) {}

  access(b: Builder, access: Transfer, address: Inst): Inst[] {
    const alignment = access.kind === "atomic" ? access.bytes : this.cx.alignmentOf(address, access.bytes);
    const alignedTo = (bytes: number) => (): Inst[] => {
      const place = this.placeOf(b, address, bytes);
      if (access.kind !== "load") this.needs!.written = true;
      return perform(b, { ...access, predicate: b.bool(true) }, place);
    };
    // A signal may be a flag and a value in one pair of words, which must not be seen half written.
    const mayTear = access.coherent === Coherence.volatile && access.bytes === 8 && alignment < 8;
    if (!mayTear) return onlyIf(b, access.predicate, alignedTo(alignment));
    const isAligned = withLiteral(b, op.ieq, withLiteral(b, op.bitAnd, b.low32(address), 7), 0);
    return onlyIf(b, access.predicate, () => b.ifElse(isAligned, alignedTo(8), alignedTo(alignment)));
  }

  /** The words of one scalar load come in a row, and share one translation. */
  scalarLoad(b: Builder, address: Inst, word: number): Inst {
    if (this.lastScalar?.address !== address || this.lastScalar.block !== b.block) {
      const aligned = this.cx.alignmentOf(address, 4) === 4 ? address : b.op(op.bitAnd, address, b.u64(-4));
      this.lastScalar = { address, place: this.placeOf(b, aligned, 4), block: b.block };
    }
    const { memory, offset } = advance(b, this.lastScalar.place, 4 * word);
    return loadElement(b, memory, offset, U32);
  }

  private placeOf(b: Builder, address: Inst, alignment: number): Place {
    const { pointers, translation } = this.cx.host;
    this.needs ??= { access: pointers, translation, written: false };
    if (pointers === "arena") return { memory: this.theArena(), offset: this.arenaOffset(b, address), alignment };
    const translated = this.deviceAddress(b, address);
    if (alignment >= 4) {
      return { memory: new DeviceMemory(translated, this.cx), offset: b.u32(0), alignment };
    }
    const memory = new DeviceMemory(b.op(op.bitAnd, translated, b.u64(-4)), this.cx);
    return { memory, offset: withLiteral(b, op.bitAnd, b.low32(translated), 3), alignment };
  }

  private theArena(): StorageBuffer {
    const traits = { written: this.mayChange, aliased: this.mayChange };
    this.arena ??= new StorageBuffer(this.cx, "arena", { kind: "arena" }, traits);
    return this.arena;
  }

  private hostWord(b: Builder, half: "low" | "high"): Inst {
    return this.cx.value(b, this.cx.origins.host(`translationBase.${half}`));
  }

  private deviceAddress(b: Builder, address: Inst): Inst {
    const { translation } = this.cx.host;
    if (translation.kind === "none") return address;
    const base = b.pack64(this.hostWord(b, "low"), this.hostWord(b, "high"));
    if (translation.kind === "offset") return b.op(op.iadd, b.op(op.bitAnd, address, b.u64(ADDRESS_MASK)), base);
    const entryAt = (table: Inst, offset: Inst) => loadElement(b, new DeviceMemory(table, this.cx), offset, U64);
    const [page, within] = walk(b, translation, address, base, entryAt);
    return b.op(op.iadd, page, b.convert(op.uconvert, U64, within));
  }

  private arenaOffset(b: Builder, address: Inst): Inst {
    const { translation } = this.cx.host;
    if (translation.kind === "none") return b.low32(address);
    const base = this.hostWord(b, "low");
    if (translation.kind === "offset") return b.op(op.iadd, b.low32(address), base);
    const entryAt = (table: Inst, offset: Inst) => loadElement(b, this.theArena(), b.op(op.iadd, table, offset), U32);
    return b.op(op.iadd, ...walk(b, translation, address, base, entryAt));
  }
}

/** Walks a page table to the page that holds an address, and gives the offset within it too. */
function walk(
  b: Builder,
  { pageBits, levels }: { pageBits: number; levels: readonly number[] },
  address: Inst,
  root: Inst,
  entryAt: (table: Inst, offset: Inst) => Inst,
): [page: Inst, within: Inst] {
  let from = levels.reduce((sum, bits) => sum + bits, pageBits);
  let table = root;
  for (const bits of levels) {
    from -= bits;
    table = entryAt(table, withLiteral(b, op.shl, addressBits(b, address, from, bits), ENTRY_SHIFT));
  }
  return [table, addressBits(b, address, 0, pageBits)];
}

function addressBits(b: Builder, address: Inst, from: number, bits: number): Inst {
  if (from >= 32) return bitField(b, b.high32(address), from - 32, bits);
  if (from + bits <= 32) return bitField(b, b.low32(address), from, bits);
  const upper = withLiteral(b, op.shl, b.high32(address), 32 - from);
  return bitField(b, b.op(op.bitOr, withLiteral(b, op.lshr, b.low32(address), from), upper), 0, bits);
}
