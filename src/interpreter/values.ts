/** What the interpreter's registers hold. */
import type { Value } from "../ir/bits.js";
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
