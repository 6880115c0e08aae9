import { BUDGETS } from "../../../support/budgets.js";
import { bit } from "../isa/instruction.js";
import { inlineInteger, isInlineInteger, isVgpr, LAST_VGPR, Operand } from "../isa/operands.js";

/** A 32-bit constant, or, as a negative number, the upper bound of a value that is not constant. */
export type Value = number;

export function atMost(bound: number): Value {
  return -1 - bound;
}

export function boundOf(value: Value): number {
  return value < 0 ? -1 - value : value;
}

export const UNKNOWN: Value = atMost(0xffffffff);

/** The spilled scalars of one VGPR or stack slot, by lane. */
type Lanes = ReadonlyMap<number, Value>;

const NO_LANES: Lanes = new Map();
const NO_CHOICES: ReadonlyMap<number, readonly number[]> = new Map();

/** What is known, at one point of the program, of the scalars from which jump targets are made. */
export class Known {
  /** Most blocks change nothing, so copies share their tables until one is changed. */
  private sharesScalars = false;
  private sharesVectors = false;

  constructor(
    private scalars = new Map<number, Value>(),
    private vectors = new Map<number, Lanes>(),
    /** A bit for each VGPR. While nothing has written one, any of its lanes may be taken for a spill. */
    private written = new Int32Array(8),
    /** For some scalars that are bounded, all that they can be. It is replaced, never changed. */
    private choices: ReadonlyMap<number, readonly number[]> = NO_CHOICES,
  ) {}

  copy(): Known {
    const copy = new Known(this.scalars, this.vectors, this.written, this.choices);
    this.sharesScalars = this.sharesVectors = copy.sharesScalars = copy.sharesVectors = true;
    return copy;
  }

  /** The value of an SGPR, of SCC, or of an inline integer. */
  get(operand: number): Value {
    if (isInlineInteger(operand)) return inlineInteger(operand) >>> 0;
    return operand === Operand.null ? 0 : (this.scalars.get(operand) ?? UNKNOWN);
  }

  /** The 48-bit address in an SGPR pair, if it is constant. */
  address(pair: number): number | undefined {
    const low = this.get(pair);
    const high = this.get(pair + 1);
    return low < 0 || high < 0 ? undefined : (high & 0xffff) * 2 ** 32 + low;
  }

  /** The constants that an operand can be, where they are listed. */
  choicesOf(operand: number): readonly number[] | undefined {
    const value = this.get(operand);
    return value >= 0 ? [value] : this.choices.get(operand);
  }

  setChoices(operand: number, values: readonly number[]): void {
    const distinct = [...new Set(values)];
    this.set(operand, distinct.length === 1 ? distinct[0]! : atMost(Math.max(...distinct)));
    if (distinct.length > 1 && distinct.length <= BUDGETS.jumpChoices)
      this.choices = new Map(this.choices).set(operand, distinct);
  }

  set(operand: number, value: Value): void {
    if (this.choices.size > 0 && this.choices.has(operand))
      this.choices = new Map([...this.choices].filter(([key]) => key !== operand));
    if ((this.scalars.get(operand) ?? UNKNOWN) === value) return;
    this.ownScalars();
    if (value === UNKNOWN) this.scalars.delete(operand);
    else this.scalars.set(operand, value);
  }

  setAddress(pair: number, address: number): void {
    this.set(pair, address >>> 0);
    this.set(pair + 1, Math.floor(address / 2 ** 32) >>> 0);
  }

  forget(operand: number): void {
    if (!isVgpr(operand)) {
      this.set(operand, UNKNOWN);
    } else if (operand > LAST_VGPR) {
      this.setLanes(operand, NO_LANES);
    } else if (this.vectors.has(operand) || !bit(this.written[(operand >> 5) & 7]!, operand & 31)) {
      this.ownVectors();
      this.vectors.delete(operand);
      this.written[(operand >> 5) & 7]! |= 1 << (operand & 31);
    }
  }

  lanes(register: number): Lanes {
    return this.vectors.get(register) ?? NO_LANES;
  }

  setLanes(register: number, lanes: Lanes): void {
    this.ownVectors();
    this.vectors.set(register, lanes);
  }

  /** Keeps only what also holds in `other`, and says whether anything was lost. */
  meet(other: Known): boolean {
    let changed = false;
    if (this.scalars !== other.scalars || this.choices !== other.choices) {
      this.scalars.forEach((value, operand) => {
        if (value < 0 || other.scalars.get(operand) !== value) changed = this.widen(operand, other) || changed;
      });
    }
    if (this.vectors === other.vectors) return changed;
    this.ownVectors();
    const spills = this.vectors.size + other.vectors.size > 0;
    for (const register of spills ? new Set([...this.vectors.keys(), ...other.vectors.keys()]) : []) {
      const [ours, theirs] = [this.lanesIfWritten(register), other.lanesIfWritten(register)];
      const common = ours && theirs ? meetLanes(ours, theirs) : (ours ?? theirs!);
      if (common !== ours) {
        this.vectors.set(register, common);
        changed = true;
      }
    }
    for (let index = 0; index < this.written.length; index++) {
      const word = other.written[index]!;
      changed ||= (word & ~this.written[index]!) !== 0;
      this.written[index]! |= word;
    }
    return changed;
  }

  /** Lets a scalar also be what it is in `other`, and says whether that is more than it could be. */
  private widen(operand: number, other: Known): boolean {
    const [ours, theirs] = [this.choicesOf(operand), other.choicesOf(operand)];
    if (ours !== undefined && theirs !== undefined) {
      if (theirs.every((value) => ours.includes(value))) return false;
      this.setChoices(operand, [...ours, ...theirs]);
      return true;
    }
    const before = this.get(operand);
    const after = atMost(Math.max(boundOf(before), boundOf(other.get(operand))));
    this.set(operand, after);
    return ours !== undefined || after !== before;
  }

  private ownScalars(): void {
    if (this.sharesScalars) this.scalars = new Map(this.scalars);
    this.sharesScalars = false;
  }

  private ownVectors(): void {
    if (!this.sharesVectors) return;
    this.vectors = new Map(this.vectors);
    this.written = this.written.slice();
    this.sharesVectors = false;
  }

  private lanesIfWritten(register: number): Lanes | undefined {
    const isWritten = register <= LAST_VGPR && bit(this.written[(register >> 5) & 7]!, register & 31);
    return this.vectors.get(register) ?? (isWritten ? NO_LANES : undefined);
  }
}

/** Gives `ours` itself where nothing is lost. */
function meetLanes(ours: Lanes, theirs: Lanes): Lanes {
  if (ours === theirs) return ours;
  const common = new Map<number, Value>();
  let same = true;
  for (const [lane, value] of ours) {
    const other = theirs.get(lane);
    if (other !== undefined) common.set(lane, other === value ? value : UNKNOWN);
    same &&= common.get(lane) === value;
  }
  return same ? ours : common;
}
