/** Finds a descriptor, by its words, in the hash table of `host/residents.ts`. */
import { HASH_FACTOR, HASH_SHIFT } from "../../host/residents.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { StorageBuffer } from "../memory/bound-memory.js";
import { loadElement } from "../memory/memory.js";

export type Role = "image" | "sampler";

export class Residents {
  private readonly indexes = new Map<string, StorageBuffer>();

  constructor(private readonly cx: ResourceContext) {}

  /** The descriptor's element in the array binding, which is 0, the null descriptor, where it is not resident. */
  lookUp(b: Builder, role: Role, words: readonly Inst[]): Inst {
    const index = this.indexFor(role, words.length);
    const wordAt = (at: Inst, ahead: number) =>
      loadElement(b, index, withLiteral(b, op.shl, withLiteral(b, op.iadd, at, ahead), 2), U32);
    const lastSlot = wordAt(b.u32(0), 0);
    const hash = words.reduce(
      (sum, word) => withLiteral(b, op.imul, b.op(op.bitXor, sum, word), HASH_FACTOR),
      b.u32(0),
    );
    const [, found] = b.doWhile([withLiteral(b, op.lshr, hash, HASH_SHIFT), b.u32(0)], ([slot]) => {
      const start = withLiteral(b, op.imul, b.op(op.bitAnd, slot!, lastSlot), words.length + 1);
      const element = wordAt(start, 1);
      const differs = words.map((word, at) => b.op(op.ine, word, wordAt(start, 2 + at))).reduce((x, y) => b.or(x, y));
      return {
        values: [withLiteral(b, op.iadd, slot!, 1), element],
        again: b.and(differs, withLiteral(b, op.ine, element, 0)),
      };
    });
    return found!;
  }

  private indexFor(role: Role, wordCount: number): StorageBuffer {
    const key = `${role} ${wordCount}`;
    let index = this.indexes.get(key);
    if (!index) {
      const traits = { written: false, aliased: false };
      index = new StorageBuffer(this.cx, "residents#", { kind: "resident-index", of: `${role}s`, wordCount }, traits);
      this.indexes.set(key, index);
    }
    return index;
  }
}
