/** Reports the accesses that may count on lock step and were given no barrier. */

import { ASSUMED, type Assumption, assumption } from "../../host/assumptions.js";
import { type DrawInputs, evaluateOrigin } from "../../host/origins.js";
import type { Needs, ResourceLayout, WaveMode } from "../../host/reflection.js";
import type { Inst } from "../../ir/inst.js";
import { hex } from "../../support/bytes.js";

export interface Doubts {
  /** Each may race with an earlier access to the same object. */
  accesses: Inst[];
  /** Several buffers, images or pointers are used and one is written, which matters if they are the same memory. */
  acrossObjects: boolean;
}

const MAX_LISTED = 8;
const ORDERED_BY = "forcing the emulated mode keeps their order";

export function unorderedAccesses({ accesses }: Doubts, mode: WaveMode): Assumption[] {
  if (accesses.length === 0) return [];
  const offsets = [...new Set(accesses.map(({ offset }) => offset))].sort((a, b) => a - b);
  const more = offsets.length > MAX_LISTED ? ` and ${offsets.length - MAX_LISTED} more` : "";
  const places = `${offsets.slice(0, MAX_LISTED).map(hex).join(", ")}${more}`;
  const reason = `lanes of a wave are taken not to race with earlier memory accesses at ${places}; ${ORDERED_BY}`;
  return [assumption(ASSUMED.noRaces, mode, reason)];
}

/** Whether objects share memory is known only once they have their bindings. */
export function unorderedAliases(
  layout: ResourceLayout,
  { pointers }: Pick<Needs, "pointers">,
  inputs: DrawInputs,
  mode: WaveMode,
): Assumption[] {
  if (!pointers?.written && !layout.ssbos.some(({ aliased }) => aliased) && !imagesAlias(layout, inputs)) return [];
  const race = "lanes of a wave are taken not to race through different pointers or bindings to the same memory";
  return [assumption(ASSUMED.noAliasedRaces, mode, `${race}; with bufferPlacement "any", ${ORDERED_BY}`)];
}

/** An image is told by its first word, which is its address or its handle. */
function imagesAlias({ images, separate_images, origins }: ResourceLayout, inputs: DrawInputs): boolean {
  if (images.length === 0) return false;
  const values: (number | undefined)[] = [];
  for (const origin of origins) values.push(evaluateOrigin(origin, values, inputs));
  const all = [...images, ...separate_images];
  const firstWords = all.map(({ source }) => (source.kind === "words" ? values[source.words[0]!] : undefined));
  const isRepeated = (word: number | undefined): boolean =>
    word !== undefined && firstWords.indexOf(word) !== firstWords.lastIndexOf(word);
  return images.some(({ readonly }, index) => !readonly && isRepeated(firstWords[index]));
}
