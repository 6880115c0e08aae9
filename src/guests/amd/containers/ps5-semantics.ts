/**
 * The varyings of a PS5 header. The driver pairs a pixel shader's inputs with a vertex shader's outputs by their ids,
 * so both sides take their locations from those, and meet without knowing of each other.
 */

import { type Assumption, assumption } from "../../../host/assumptions.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { bit, bits } from "../isa/instruction.js";

/** The console's compiler numbers varyings from here. */
const FIRST_ID = 15;
const LOCATIONS = 32;

const Semantic = { flat: 22, custom: 24, defaultValue: 28 } as const;
/** In SPI_PS_INPUT_CNTL. With flat shading, the bit for a missing parameter hands over each vertex's own value. */
const FLAT = 1 << 10;
const PER_VERTEX = FLAT | (1 << 5);

const slotOf = (semantic: number): number => bits(semantic, 8, 5);

function locationsOf(semantics: readonly number[]): number[] | undefined {
  const locations = semantics.map((semantic) => bits(semantic, 0, 8) - FIRST_ID);
  return locations.every((location) => location >= 0 && location < LOCATIONS) ? locations : undefined;
}

/** SPI_PS_INPUT_CNTL of each input, with a guess where their ids are no locations. */
export function inputControls(semantics: readonly number[]): { controls: number[]; guess?: Assumption } {
  const locations = locationsOf(semantics);
  const hasSlots = new Set(semantics.map(slotOf)).size === semantics.length;
  const controls = semantics.map((semantic, index) => {
    const shading = bit(semantic, Semantic.custom) ? PER_VERTEX : bit(semantic, Semantic.flat) ? FLAT : 0;
    const location = locations?.[index] ?? (hasSlots ? slotOf(semantic) : index);
    return location | shading | (bits(semantic, Semantic.defaultValue, 2) << 8);
  });
  if (locations) return { controls };
  const reason = "the ids of the header's inputs do not say which parameters of the vertex shader they are";
  return { controls, guess: assumption(AMD_ASSUMED.attributeSlots, controls, reason) };
}

/** The location of each parameter, unless that is its number. One that has no id gets a location that is left. */
export function parameterLocations(semantics: readonly number[]): number[] | undefined {
  const locations = locationsOf(semantics);
  if (locations === undefined || semantics.every((semantic, index) => slotOf(semantic) === locations[index])) {
    return undefined;
  }
  const all = Array.from({ length: LOCATIONS }, (_, index) => index);
  const left = all.filter((location) => !locations.includes(location));
  return all.map(
    (slot) => locations[semantics.findIndex((semantic) => slotOf(semantic) === slot)] ?? left.shift() ?? slot,
  );
}
