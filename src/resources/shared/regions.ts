/**
 * Parts shared memory into regions that no access crosses, as the source's variables were, and finds the element that
 * suits each. The result is plain data.
 */
import type { HostFeatures } from "../../host/options.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { alignUp } from "../../support/bytes.js";
import type { ResourceContext } from "../context.js";
import type { Bounds } from "../trace/bounds.js";
import { type Linear, linearOf } from "../trace/linear.js";
import { factorOf, type Range, unsigned, WORDS } from "../trace/ranges.js";

export const WIDEST = 16;

/** What is known of one access. */
export interface Reach {
  inst: Inst;
  kind: "load" | "store" | "atomic";
  bytes: number;
  /** The least and the greatest offset where its predicate holds. */
  offsets: Range;
  /** The same, whatever the predicate. */
  unpredicated: Range;
  /** The offset is `sum.constant` plus a multiple of `stride`. */
  sum: Linear;
  stride: number;
  /** The sum holds of whole numbers, so it can be divided term by term. */
  isExact: boolean;
  /** The sum is not the offset's own, since that has yet to lose the bits below `stride`. */
  dropsLowBits: boolean;
}

export interface Region {
  /** The guest's offset of its first element, which may be a little negative. */
  start: number;
  bytes: number;
  reaches: Reach[];
  /** The bytes of its scalars, and of its elements. */
  unit: number;
  element: number;
}

export function reachOf(cx: ResourceContext, bounds: Bounds, inst: Inst): Reach {
  const { kind, bytes, predicate, address, space } = guestAccessOf(inst)!;
  const offset = address[0]!;
  const here = (value: Inst): Range => unsigned(bounds.at(value, inst.block!, predicate));
  const sum = linearOf(offset, (value) => bounds.of(value));
  let [least, most, stride] = [sum.constant, sum.constant, WIDEST];
  for (const [word, times] of sum.terms) {
    const [first, last] = here(word);
    least += times * (times < 0 ? last : first);
    most += times * (times < 0 ? first : last);
    stride = Math.min(stride, factorOf(times) * bounds.of(word)[2]);
  }
  const isExact = space === "shared" && least >= 0 && most < WORDS;
  const [first, last] = here(offset);
  const offsets: Range = isExact
    ? [Math.max(first, least), Math.max(Math.min(last, most), first, least), 1]
    : [first, last, 1];
  const unpredicated = predicate === cx.fn.true ? offsets : unsigned(bounds.at(offset, inst.block!, cx.fn.true));
  const reach = { inst, kind, bytes, offsets, unpredicated, sum, stride, isExact, dropsLowBits: false };

  // The hardware ignores the low bits of an atomic's offset, and on some guests those of any.
  const natural = bytes === 12 ? 4 : bytes;
  const wanted = kind === "atomic" || cx.rules.alignsAccesses ? natural : Math.min(natural, 4);
  if (alignmentIn(0, reach) >= wanted) return reach;
  const known = kind === "atomic" ? wanted : cx.alignmentOf(offset, wanted);
  if (known <= alignmentIn(0, reach)) return reach;
  const floored = ([low, high]: Range): Range => [low - (low % known), high - (high % known), 1];
  const whole: Linear = { terms: [[offset, 1]], constant: 0 };
  return {
    ...reach,
    offsets: floored(offsets),
    unpredicated: floored(unpredicated),
    sum: whole,
    stride: known,
    isExact: false,
    dropsLowBits: true,
  };
}

/** What divides the distance of an access from a region's start. */
export function alignmentIn(start: number, { sum, stride }: Reach): number {
  return Math.min(stride, factorOf(sum.constant - start));
}

/** `size` is the guest's. An access that lies wholly beyond it is in no region. */
export function findRegions(reaches: readonly Reach[], size: number, features: HostFeatures): Region[] {
  const groups: { first: number; end: number; reaches: Reach[] }[] = [];
  const isFixed = ({ offsets }: Reach): boolean => offsets[0] === offsets[1];
  for (const reach of reaches.toSorted((x, y) => x.offsets[0] - y.offsets[0])) {
    const [first, most] = reach.offsets;
    if (first + reach.bytes > size) continue;
    const end = Math.min(most + reach.bytes, size);
    const last = groups.at(-1);
    // Neighbouring words at fixed offsets stay together, so that they can move as one.
    const touches = last?.end === first && isFixed(reach) && isFixed(last.reaches.at(-1)!);
    if (!last || (first >= last.end && !touches)) groups.push({ first, end, reaches: [reach] });
    else {
      last.end = Math.max(last.end, end);
      last.reaches.push(reach);
    }
  }
  return groups.map(({ first, end, reaches }) => shape(first, end, reaches, [0, 4, 8, 12], features));
}

/** The guest's memory as it is, with no padding. */
export function oneRegion(regions: readonly Region[], size: number, features: HostFeatures): Region {
  return shape(
    0,
    size,
    regions.flatMap(({ reaches }) => reaches),
    [0],
    features,
  );
}

/** `phases` are where, modulo 16, its vectors may start. */
function shape(first: number, end: number, reaches: Reach[], phases: number[], features: HostFeatures): Region {
  const unit = unitOf(reaches, features);
  const regionOf = (element: number, phase: number): Region => {
    const start = Math.floor((first - phase) / WIDEST) * WIDEST + phase;
    return { start, bytes: alignUp(end - start, Math.max(element, 4)), reaches, unit, element };
  };
  const choices = [regionOf(unit, 0)];
  for (const element of unit === 4 ? [8, WIDEST] : []) {
    if (reaches.every(({ stride }) => stride >= element))
      choices.push(...phases.map((phase) => regionOf(element, phase)));
  }
  const costs = choices.map(elementsTouched);
  return choices[costs.indexOf(Math.min(...costs))]!;
}

/** A driver joins the accesses of one block that lie in one vector. */
function elementsTouched({ start, element, reaches }: Region): number {
  const touched = new Set<string>();
  for (const { inst, kind, bytes, sum } of reaches) {
    const base = `${inst.block!.id} ${kind} ${sum.terms.map(([{ id }, times]) => `${id}*${times}`)}`;
    const at = sum.constant - start;
    for (let index = Math.floor(at / element); index * element < at + bytes; index++) touched.add(`${base} ${index}`);
  }
  return touched.size;
}

/** How many plain accesses cost as much as the loop that stores a part of a word. */
const PART_STORE_COST = 16;

/** One variable has one type. It is as wide as the atomics, or as narrow as the stores if that is cheaper. */
function unitOf(reaches: readonly Reach[], features: HostFeatures): number {
  const atomics = reaches.filter(({ kind }) => kind === "atomic");
  if (atomics.length > 0) return features.shaderSharedInt64Atomics && atomics.some(({ bytes }) => bytes === 8) ? 8 : 4;
  const grainOf = (reach: Reach): number => Math.min(reach.bytes, alignmentIn(0, reach));
  const unit = reaches.reduce((least, reach) => Math.min(least, grainOf(reach)), 4);
  if (unit === 4 || !(unit === 2 ? features.shaderInt16 : features.shaderInt8)) return 4;
  const extra = reaches.reduce((count, { bytes }) => count + bytes / unit - Math.ceil(bytes / 4), 0);
  const partStores = reaches.filter((reach) => reach.kind === "store" && grainOf(reach) < 4);
  return extra <= PART_STORE_COST * partStores.length ? unit : 4;
}
