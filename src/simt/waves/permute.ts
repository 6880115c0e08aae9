/** A fixed pattern of source lanes, as the cheapest shuffle that has it. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { Exchange } from "./exchange.js";
import { isAmong, type Place } from "./place.js";
import { QUAD } from "./survey.js";

/** A lane and the lane that it reads. Lanes that have no move may read anything. */
export type Move = readonly [to: number, from: number];

/** With more distances than this, a table of bits is shorter. */
const MAX_DISTANCES = 3;

const distinct = (numbers: number[]): number[] => [...new Set(numbers)];

export function permuteWithin(b: Builder, exchange: Exchange, value: Inst, moves: readonly Move[]): Inst {
  const place: Place = { first: 0, span: exchange.width, lane: exchange.lane };
  const flipped = (bits: number): Inst => (bits === 0 ? value : exchange.shuffleXor(b, value, bits));
  const flipOf = ([to, from]: Move): number => to ^ from;
  const flips = distinct(moves.map(flipOf));
  if (flips.length === 1) return flipped(flips[0]!);
  if (exchange.quadBroadcast && flips.every((bits) => bits < QUAD)) {
    const corners = distinct(moves.map(([, from]) => from % QUAD));
    if (corners.length === 1) return exchange.quadBroadcast(b, value, corners[0]!);
    return choose(b, place, moves, flipOf, flipped);
  }
  if (moves.every(([, from]) => from === moves[0]![1])) return exchange.broadcast(b, value, b.u32(moves[0]![1]));
  return exchange.shuffle(b, value, sourceLane(b, place, moves));
}

/** Builds one value for each key that the moves have, and gives each lane the one for its move. */
export function choose(
  b: Builder,
  place: Place,
  moves: readonly Move[],
  keyOf: (move: Move) => number,
  build: (key: number) => Inst,
): Inst {
  const [first, ...others] = distinct(moves.map(keyOf));
  const hasKey = (key: number): Inst =>
    isAmong(b, place, (lane) => moves.some((move) => move[0] === lane && keyOf(move) === key));
  return others.reduce((chosen, key) => b.select(hasKey(key), build(key), chosen), build(first!));
}

function sourceLane(b: Builder, place: Place, moves: readonly Move[]): Inst {
  const { span, lane } = place;
  // The bits of the source that do not follow from the same bit of the lane, or from nothing.
  const [to, from] = moves[0]!;
  const notConstant = moves.reduce((bits, move) => bits | (move[1] ^ from), 0);
  const irregular = notConstant & moves.reduce((bits, move) => bits | (move[0] ^ move[1] ^ to ^ from), 0);
  const kept = notConstant & ~irregular;

  const distanceOf = (move: Move): number => (move[1] - move[0]) & (span - 1);
  if (irregular !== 0 && distinct(moves.map(distanceOf)).length <= MAX_DISTANCES) {
    const distance = choose(b, place, moves, distanceOf, (key) => b.u32(key));
    return b.op(op.bitAnd, b.op(op.iadd, lane, distance), b.u32(span - 1));
  }
  let source = b.op(op.bitXor, b.op(op.bitAnd, lane, b.u32(kept)), b.u32((from ^ (to & kept)) & ~irregular));
  for (let bit = 1; bit < span; bit *= 2) {
    const bitOf = (move: Move): number => move[1] & irregular & bit;
    source = b.op(
      op.bitOr,
      source,
      choose(b, place, moves, bitOf, (key) => b.u32(key)),
    );
  }
  return source;
}
