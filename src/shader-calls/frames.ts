/**
 * Gives each scalar that is live across a call its place in the frame. It keeps that place at every call, so it is
 * stored only once. Scalars that are never live across the same call share a place, and narrow ones share a word.
 */

import type { Inst } from "../ir/inst.js";
import type { Type } from "../ir/types.js";
import { unsupported } from "../support/errors.js";
import { CallLiveness } from "./liveness.js";
import type { Call, Shader } from "./shader.js";
import { bitsOf, forEachAtom, isPlainData, nameOfAtom } from "./words.js";

/** A scalar of a value, and where it is kept. */
export interface Kept {
  value: Inst;
  path: number[];
  type: Type;
  word: number;
  bit: number;
  calls: readonly Call[];
  /** The calls that can be the first since the value was computed. At any other the frame holds it already. */
  firstCalls: ReadonlySet<Call>;
}

/** `usedComponents` has a bit for each component of a vector that is read. Fills in each call's size and slots. */
export function planFrame(shader: Shader, usedComponents: (vector: Inst) => number): Kept[] {
  const liveness = new CallLiveness(shader);
  const kept: Kept[] = [];
  for (const [value, calls] of liveness.valuesAcrossCalls()) {
    if (!isPlainData(value.type)) {
      throw unsupported("a value with no fixed size is live across this call", shader.placeOf(calls[0]!));
    }
    const firstCalls = liveness.callsAfter([value.block!], true);
    forEachAtom(value.type, (type, path) => {
      if (value.type.kind === "vector" && ((usedComponents(value) >> path[0]!) & 1) === 0) return;
      kept.push({ value, path, type, word: 0, bit: 0, calls, firstCalls });
    });
  }
  for (const call of shader.calls) {
    call.frameWords = shader.residentWords;
    call.slots = shader.residents.slice();
  }
  // The longest-lived go lowest, which leaves the fewest holes at the calls that keep little.
  kept.sort((a, b) => b.calls.length - a.calls.length || bitsOf(b.type) - bitsOf(a.type));
  const taken = new Map(shader.calls.map((call): [Call, number[]] => [call, []]));
  for (const scalar of kept) place(scalar, shader.residentWords, taken);
  for (const { slots } of shader.calls) slots.sort((a, b) => a.offset - b.offset || a.bit - b.bit);
  return kept;
}

/** First fit. `taken` holds, for each call, a mask of the bits in use in each word. */
function place(scalar: Kept, firstWord: number, taken: ReadonlyMap<Call, number[]>): void {
  const bits = bitsOf(scalar.type);
  const masks = scalar.calls.map((call) => taken.get(call)!);
  const span = Math.ceil(bits / 32);
  const maskAt = (bit: number): number => (bits >= 32 ? -1 : ((1 << bits) - 1) << bit);
  const isFree = (word: number, bit: number): boolean =>
    masks.every((mask) => (((mask[word] ?? 0) | (mask[word + span - 1] ?? 0)) & maskAt(bit)) === 0);

  let at = 32 * firstWord;
  while (!isFree(at >>> 5, at & 31)) at += Math.min(bits, 32);
  [scalar.word, scalar.bit] = [at >>> 5, at & 31];
  for (const call of scalar.calls) {
    const mask = taken.get(call)!;
    for (let word = scalar.word; word < scalar.word + span; word++) mask[word] = (mask[word] ?? 0) | maskAt(scalar.bit);
    call.frameWords = Math.max(call.frameWords, scalar.word + span);
    const stored = scalar.firstCalls.has(call);
    call.slots.push({ offset: 4 * scalar.word, bit: scalar.bit, bits, type: nameOfAtom(scalar.type), stored });
  }
}
