/** The origins that tracing finds, with their values in the state at hand, and what the output assumes of them. */

import type { CommonState } from "../../guests/state.js";
import {
  type Chain,
  type DrawInputs,
  describeOrigin,
  evaluateOrigin,
  guestAddress,
  type HostWord,
  type Origin,
  type OriginOperator,
  originOperands,
  type ReadWord,
} from "../../host/origins.js";
import type { Specialization } from "../../host/reflection.js";
import { extended, withFields } from "../../support/lists.js";
import type { KernelRules } from "../rules.js";

/** Stands in for the code's address where the state has none. Only differences from it reach the output. */
const NOMINAL_CODE_ADDRESS = 0x7000_0000_0000;

const ON_CODE_ADDRESS = 1;
const ON_DRAW = 2;
const KEEP_AT_ZERO: readonly OriginOperator[] = ["add", "sub", "or", "xor", "shl", "shr", "sar"];
const MIX = 0x9e3779b1;

export type Pointer = [low: number, high: number];

/** Names of operators and of the host's words, numbered as they are met. */
const NAMES = new Map<string, number>();

function numberOf(name: string): number {
  if (!NAMES.has(name)) NAMES.set(name, NAMES.size);
  return NAMES.get(name)!;
}

const [CONSTANT, USER_DATA, HOST, BANK, LOAD, SELECT] = ["constant", "userData", "host", "bank", "load", "select"].map(
  numberOf,
) as [number, number, number, number, number, number];

export class OriginTable {
  /** The rows that the reflection refers to, renumbered. */
  readonly exported: Origin[] = [];
  readonly specialized: Specialization[] = [];

  private readonly rows: Origin[] = [];
  private readonly values: (number | undefined)[] = [];
  private readonly dependsOn: number[] = [];
  private readonly keys: number[] = [];
  private readonly byHash = new Map<number, number>();
  /** By row, or -1. */
  private readonly exportedAs: number[] = [];
  private readonly specializedAs: (Specialization[] | undefined)[] = [];
  private readonly adopted = new Set<string>();
  private readonly inputs: DrawInputs;
  private readonly codeAddress: number;

  constructor(
    private readonly state: CommonState,
    private readonly code: Uint8Array,
    private readonly kernel: KernelRules | undefined,
  ) {
    this.codeAddress = state.codeAddress ?? NOMINAL_CODE_ADDRESS;
    this.inputs = state.codeAddress === undefined ? withFields(state, { codeAddress: this.codeAddress }) : state;
  }

  get hasState(): boolean {
    return this.state.readMemory !== undefined;
  }

  row(index: number): Origin {
    return this.rows[index]!;
  }

  add(origin: Origin): number {
    switch (origin.op) {
      case "constant":
        return this.intern(origin, CONSTANT, origin.value | 0, 0, 0);
      case "userData":
        return this.intern(origin, USER_DATA, origin.index, 0, 0);
      case "host":
        return this.intern(origin, HOST, numberOf(origin.word), 0, 0);
      case "bank":
        return this.intern(origin, BANK, origin.bank, origin.offset, 0);
      case "load":
        return this.intern(origin, LOAD, origin.low, origin.high, origin.offset);
      case "select":
        return this.intern(origin, SELECT, origin.condition, origin.a, origin.b);
      default:
        return this.intern(origin, numberOf(origin.op), origin.a, origin.b, 0);
    }
  }

  /** The four numbers tell a row from all others. Where their hash is taken, the next one is tried. */
  private intern(origin: Origin, kind: number, a: number, b: number, c: number): number {
    const { keys } = this;
    let hash = Math.imul(Math.imul(Math.imul(Math.imul(c, MIX) ^ b, MIX) ^ a, MIX) ^ kind, MIX) >> 2;
    for (let row = this.byHash.get(hash); row !== undefined; row = this.byHash.get(++hash)) {
      if (keys[4 * row] === kind && keys[4 * row + 1] === a && keys[4 * row + 2] === b && keys[4 * row + 3] === c)
        return row;
    }
    keys.push(kind, a, b, c);
    this.values.push(evaluateOrigin(origin, this.values, this.inputs));
    this.dependsOn.push(this.dependenciesOf(origin));
    this.exportedAs.push(-1);
    this.specializedAs.push(undefined);
    this.byHash.set(hash, this.rows.length);
    return this.rows.push(origin) - 1;
  }

  constant(value: number): number {
    return this.intern({ op: "constant", value: value >>> 0 }, CONSTANT, value | 0, 0, 0);
  }

  host(word: HostWord): number {
    return this.add({ op: "host", word });
  }

  apply(op: OriginOperator, a: number, b: number): number {
    const second = this.constantOf(b);
    if (second === 0 && KEEP_AT_ZERO.includes(op)) return a;
    const row = this.add({ op, a, b });
    return this.dependsOn[row] === 0 ? this.constant(this.values[row]!) : row;
  }

  /** `apply` with a literal second operand. */
  applyTo(op: OriginOperator, a: number, value: number): number {
    return this.apply(op, a, this.constant(value));
  }

  select(condition: number, a: number, b: number): number {
    const fixed = this.constantOf(condition);
    if (fixed !== undefined || a === b) return fixed === 0 ? b : a;
    return this.add({ op: "select", condition, a, b });
  }

  /** A load from the shader's own file is a constant. */
  load([low, high]: Pointer, offset: number): number {
    const inCode = this.codeOffset([low, high], offset);
    if (inCode === undefined || !this.isConstantAt(inCode)) return this.add({ op: "load", low, high, offset });
    return this.constant(new DataView(this.code.buffer, this.code.byteOffset).getUint32(inCode, true));
  }

  /** The row's value in the state that the shader is compiled with. */
  known(row: number): number | undefined {
    return this.values[row];
  }

  knownAddress([low, high]: Pointer, offset = 0): number | undefined {
    const [a, b] = [this.values[low], this.values[high]];
    return a === undefined || b === undefined ? undefined : guestAddress(a, b, offset);
  }

  constantOf(row: number): number | undefined {
    return this.dependsOn[row] === 0 ? this.values[row] : undefined;
  }

  variesByDraw(row: number): boolean {
    return (this.dependsOn[row]! & ON_DRAW) !== 0;
  }

  /** Where a pointer leads within the shader's own file, if it always does. */
  codeOffset(pointer: Pointer, offset = 0): number | undefined {
    if (this.dependsOn[pointer[0]] !== ON_CODE_ADDRESS || this.variesByDraw(pointer[1])) return undefined;
    const within = this.knownAddress(pointer, offset)! - this.codeAddress;
    return within >= 0 && within <= this.code.length ? within : undefined;
  }

  /**
   * The bits of a row under a mask, on which the output depends from now on. Where the state does not tell them, they
   * are those of `guess`.
   */
  specialize(field: string, row: number, mask: number, guess: number): number {
    if (!this.variesByDraw(row)) return (this.values[row]! & mask) >>> 0;
    const known = this.specializedAs[row] ?? [];
    for (const entry of known) if (entry.mask === mask >>> 0) return entry.value;
    const entry = {
      field,
      origin: this.export(row),
      mask: mask >>> 0,
      value: ((this.values[row] ?? guess) & mask) >>> 0,
    };
    this.specializedAs[row] = extended(known, entry);
    this.specialized.push(entry);
    return entry.value;
  }

  /** Makes the output depend on a word that the front end read. */
  adopt({ field, origin, value, mask = -1 }: ReadWord): void {
    const row = this.addChain(origin);
    const key = `${row} ${mask} ${field}`;
    if (this.adopted.has(key)) return;
    const entry = { field, origin: this.export(row), mask: mask >>> 0, value: (value & mask) >>> 0 };
    this.adopted.add(key);
    this.specialized.push(entry);
  }

  /** Whether the masked bits are zero, or not known and taken to be. If so, the output depends on it from now on. */
  relyOnZero(field: string, row: number, mask: number): boolean {
    if (mask === 0) return true;
    return ((this.values[row] ?? 0) & mask) === 0 && this.specialize(field, row, mask, 0) === 0;
  }

  describe(row: number): string {
    return describeOrigin(this.rows, row);
  }

  /** The row's index in the reflection. The tracer bounds how deep a chain can be. */
  export(row: number): number {
    if (this.exportedAs[row]! < 0) this.exportedAs[row] = this.exported.push(this.renumbered(this.rows[row]!)) - 1;
    return this.exportedAs[row]!;
  }

  isExportedAs(row: number, index: number): boolean {
    return this.exportedAs[row] === index;
  }

  exportPointer([low, high]: Pointer): Pointer {
    return [this.export(low), this.export(high)];
  }

  private addChain(chain: Chain): number {
    if ("a" in chain) return this.add({ op: chain.op, a: this.addChain(chain.a), b: this.addChain(chain.b) });
    if (chain.op !== "load") return this.add(chain);
    return this.add({ ...chain, low: this.addChain(chain.low), high: this.addChain(chain.high) });
  }

  private isConstantAt(offset: number): boolean {
    const variables = this.kernel?.mutableRanges ?? [];
    return offset + 4 <= this.code.length && !variables.some(([start, end]) => offset + 4 > start && offset < end);
  }

  private renumbered(origin: Origin): Origin {
    if (origin.op === "load")
      return { op: "load", low: this.export(origin.low), high: this.export(origin.high), offset: origin.offset };
    if (!("a" in origin)) return origin;
    const [a, b] = [this.export(origin.a), this.export(origin.b)];
    return origin.op === "select"
      ? { op: "select", condition: this.export(origin.condition), a, b }
      : { op: origin.op, a, b };
  }

  private dependenciesOf(origin: Origin): number {
    if (origin.op === "host") return origin.word.startsWith("codeAddress") ? ON_CODE_ADDRESS : ON_DRAW;
    if (origin.op === "userData" || origin.op === "bank" || origin.op === "load") return ON_DRAW;
    return originOperands(origin).reduce((all, operand) => all | this.dependsOn[operand]!, 0);
  }
}
