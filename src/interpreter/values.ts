/** What the interpreter's registers hold. */
import { type Value, wrap } from "../ir/bits.js";
import type { Global } from "../ir/module.js";
import type { Type } from "../ir/types.js";
import type { Sampler, Texture } from "./images/texture.js";

export interface Pointer {
  /** A pointer to a member or element. */
  part(index: number): Pointer;
  load(): Cell;
  store(value: Cell): void;
}

/** An image, a sampler, or both. */
export interface Handle {
  readonly texture?: Texture;
  readonly sampler?: Sampler;
}

/** The IR's values, and those that only exist while a shader runs. */
export type Cell = Value | Pointer | Handle | readonly Cell[];

/** What undefined results are made of, so that code which leans on one goes visibly wrong. */
export const POISON = 0xcdcdcdcdcdcdcdcdn;

/** A value whose every scalar has the low bits of `pattern`. */
export function filledValue(type: Type, pattern: bigint, lengthOf: (count: number | Global | null) => number): Value {
  switch (type.kind) {
    case "bool":
    case "int":
    case "float":
      return wrap(pattern, type.bits);
    case "vector":
    case "matrix":
    case "array":
      return new Array(lengthOf(type.count)).fill(filledValue(type.element, pattern, lengthOf));
    case "struct":
      return type.members.map((member) => filledValue(member.type, pattern, lengthOf));
    default:
      return 0;
  }
}
