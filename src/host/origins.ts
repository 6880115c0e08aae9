/**
 * Origins: how a host computes, for each draw, the 32-bit words that a shader's resources depend on.
 *
 * They form a table in which a row refers only to earlier rows, and everything else refers to a row by its index.
 * Following a row back to the user registers or constant banks gives its chain.
 */

import type { CommonState } from "../guests/state.js";
import { ADDRESS_SPACE, type Size3 } from "../guests/state.js";
import { f32ToBits } from "../ir/bits.js";
import { hex } from "../support/bytes.js";
import type { HostValue } from "./draw/program.js";
import { type DrawValue, type DrawValues, drawValueRow } from "./draw-values.js";

const OPERATORS = {
  add: (a: number, b: number) => a + b,
  sub: (a: number, b: number) => a - b,
  mul: (a: number, b: number) => Math.imul(a, b),
  and: (a: number, b: number) => a & b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
  shl: (a: number, b: number) => a << b,
  shr: (a: number, b: number) => a >>> b,
  sar: (a: number, b: number) => a >> b,
  min: (a: number, b: number) => Math.min(a, b),
  max: (a: number, b: number) => Math.max(a, b),
  /** 1 or 0. Like `min` and `max`, it is unsigned. */
  less: (a: number, b: number) => Number(a < b),
  equal: (a: number, b: number) => Number(a === b),
} as const;

export type OriginOperator = keyof typeof OPERATORS;

/** The fields of `DrawInputs` that hold an address. */
type HostAddress = "codeAddress" | "gdsAddress" | "texturePool" | "samplerPool" | "borderColors" | "translationBase";

/** Words that come from the host rather than from the guest's state. */
export type HostWord =
  `${"threads" | "firstGroup"}.${"x" | "y" | "z"}` | `${HostAddress}.${"low" | "high"}` | DrawValue;

const HOST_DEFAULTS: Readonly<Record<string, number>> = { threads: 0xffff_ffff, firstGroup: 0 };

export type Origin =
  | { op: "constant"; value: number }
  | { op: "userData"; index: number }
  | { op: "bank"; bank: number; offset: number }
  | { op: "host"; word: HostWord }
  /** The word of guest memory that lies `offset` bytes past the 48-bit address `high:low`. */
  | { op: "load"; low: number; high: number; offset: number }
  /** `a` unless the condition is 0, and then `b`. The other need have no value. */
  | { op: "select"; condition: number; a: number; b: number }
  | { op: OriginOperator; a: number; b: number };

/** An origin that holds its operands itself, as a front end makes one before there is a table. */
export type Chain =
  | Extract<Origin, { op: "constant" | "userData" | "bank" | "host" }>
  | { op: "load"; low: Chain; high: Chain; offset: number }
  | { op: OriginOperator; a: Chain; b: Chain };

/** A word that a front end read from the guest's state, and built into its output. */
export interface ReadWord {
  /** What it is, as `Specialization.field`. */
  field: string;
  origin: Chain;
  value: number;
  /** The bits that count. By default, all. */
  mask?: number;
}

/** The word at an address. Neighbours share their base, so that a host can read them at once. */
export function chainTo(address: number): Chain {
  const offset = address % 0x10000;
  const half = (value: number): Chain => ({ op: "constant", value: value >>> 0 });
  return { op: "load", low: half(address - offset), high: half(address / 2 ** 32), offset };
}

/** What origins are evaluated against: the state of one draw or dispatch. */
export interface DrawInputs
  extends DrawValues,
    Pick<
      CommonState,
      | "userData"
      | "readMemory"
      | "readConstantBank"
      | "allocationAt"
      | "codeAddress"
      | "gdsAddress"
      | "texturePool"
      | "samplerPool"
      | "borderColors"
      | "resident"
    > {
  /** The invocations to run along each axis, under `threadLimit`. By default, all. */
  threads?: Size3;
  /** The id of the first workgroup, under `groupOffset`. By default, 0 along each axis. */
  firstGroup?: Size3;
  /** What `offset` translation adds, or where the root of the page table lies. */
  translationBase?: bigint;
}

export function guestAddress(low: number, high: number, offset = 0): number {
  return ((high & 0xffff) * 2 ** 32 + low + offset + ADDRESS_SPACE) % ADDRESS_SPACE;
}

export interface MemoryRange {
  address: number;
  size: number | undefined;
  sizeHint?: number;
}

/** A range of unknown size is taken to be apart from ranges that start elsewhere. */
export function rangesOverlap(a: MemoryRange, b: MemoryRange): boolean {
  const end = (range: MemoryRange) => range.address + (range.size ?? range.sizeHint ?? 1);
  return Math.max(a.address, b.address) < Math.min(end(a), end(b));
}

function applyOperator(op: OriginOperator, a: number, b: number): number {
  return OPERATORS[op](a, b) >>> 0;
}

/** The value of one row, given those of the rows before it. Undefined where the inputs do not hold it. */
export function evaluateOrigin(
  origin: Origin,
  earlier: readonly (number | undefined)[],
  inputs: DrawInputs,
): number | undefined {
  switch (origin.op) {
    case "constant":
      return origin.value;
    case "userData":
      return inputs.userData?.[origin.index];
    case "bank":
      return firstWord(inputs.readConstantBank?.(origin.bank, origin.offset, 4));
    case "host":
      return hostWord(origin.word, inputs);
    case "load": {
      const address = addressOf(origin, earlier);
      return address === undefined ? undefined : firstWord(inputs.readMemory?.(address, 4));
    }
    case "select": {
      const condition = earlier[origin.condition];
      return condition === undefined ? undefined : earlier[condition ? origin.a : origin.b];
    }
    default: {
      const [a, b] = [earlier[origin.a], earlier[origin.b]];
      return a === undefined || b === undefined ? undefined : applyOperator(origin.op, a, b);
    }
  }
}

function addressOf(load: Origin & { op: "load" }, earlier: readonly (number | undefined)[]): number | undefined {
  const [low, high] = [earlier[load.low], earlier[load.high]];
  return low === undefined || high === undefined ? undefined : guestAddress(low, high, load.offset);
}

export function firstWord(bytes: Uint8Array | undefined, at = 0): number | undefined {
  return bytes && (bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0;
}

/** The entry of `HOST_VALUES` that holds a word, which half of it that is, and the word where the draw gives none. */
export function placeOf(word: HostWord): { name: HostValue; half: number; otherwise: number | undefined } {
  const name = word.replace(/\.(low|high)$/, "") as HostValue;
  const field = word.split(".")[0]!;
  return {
    name,
    half: Number(word.endsWith(".high")),
    otherwise: HOST_DEFAULTS[field] ?? drawValueRow(field)?.otherwise,
  };
}

export function hostHalf(inputs: DrawInputs, name: HostValue, half: number): number | undefined {
  const [field, part] = name.split(".") as [HostAddress | "threads" | "firstGroup" | keyof DrawValues, string?];
  const given = inputs[field];
  const whole = typeof given === "object" ? given[/\d/.test(part!) ? Number(part) : "xyz".indexOf(part!)] : given;
  if (whole === undefined) return undefined;
  if (drawValueRow(field)?.isFloat) return half === 0 ? f32ToBits(Number(whole)) : 0;
  return Number(BigInt.asUintN(32, BigInt(whole) >> BigInt(32 * half)));
}

function hostWord(word: HostWord, inputs: DrawInputs): number | undefined {
  const { name, half, otherwise } = placeOf(word);
  return hostHalf(inputs, name, half) ?? otherwise;
}

/** The rows that a row is computed from. */
export function originOperands(origin: Origin): number[] {
  if (origin.op === "load") return [origin.low, origin.high];
  if (origin.op === "select") return [origin.condition, origin.a, origin.b];
  return "a" in origin ? [origin.a, origin.b] : [];
}

const DESCRIBED_DEPTH = 6;

/** A chain as text: `[[s2 + 0x10] + 0x40]` is a word in a table that a table in s2 points to. */
export function describeOrigin(origins: readonly Origin[], index: number, depth = DESCRIBED_DEPTH): string {
  const origin = origins[index]!;
  const describe = (operand: number) => (depth === 0 ? "..." : describeOrigin(origins, operand, depth - 1));
  switch (origin.op) {
    case "constant":
      return hex(origin.value);
    case "userData":
      return `s${origin.index}`;
    case "bank":
      return `c[${origin.bank}][${hex(origin.offset)}]`;
    case "host":
      return origin.word;
    case "load":
      if (origins[origin.low]!.op === "constant" && origins[origin.high]!.op === "constant") {
        const [low, high] = [origin.low, origin.high].map((half) => evaluateOrigin(origins[half]!, [], {})!);
        return `[${hex(guestAddress(low!, high!, origin.offset))}]`;
      }
      if (origin.offset === 0) return `[${describe(origin.low)}]`;
      return `[${describe(origin.low)} ${origin.offset < 0 ? "-" : "+"} ${hex(Math.abs(origin.offset))}]`;
    default:
      return `${origin.op}(${originOperands(origin).map(describe).join(", ")})`;
  }
}
