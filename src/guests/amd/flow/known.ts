import { bit } from "../isa/instruction.js";
import { inlineInteger, isInlineInteger, isVgpr, LAST_VGPR, Operand } from "../isa/operands.js";
import { constant, either, type Fact, UNKNOWN } from "./facts.js";
import type { LaneBounds } from "./lane-bounds.js";

/** The spilled scalars of one VGPR or stack slot, by lane. */
type Lanes = ReadonlyMap<number, Fact>;

/** What a compare shows of one scalar. */
export interface Check {
  /** SCC or VCC. */
  readonly flag: number;
  readonly operand: number;
  readonly ifClear: Fact;
  readonly ifSet: Fact;
}

/** Stands for the lanes that are not listed, where nothing has written them. Any of those may be taken for a spill. */
export const BLANK = -1;

const NO_LANES: Lanes = new Map();
const ALL_BLANK: Lanes = new Map([[BLANK, UNKNOWN]]);

/** What is known, at one point of the program, of the scalars from which jump targets are made. */
export class Known {
  /** Most blocks change nothing, so copies share their tables until one is changed. */
  private sharesScalars = false;
  private sharesVectors = false;
  /** The compares whose outcomes are still in SCC and in VCC, with their operands unchanged. */
  private checks: readonly Check[] = [];

  constructor(
    /** Present where the search is thorough: it follows VGPRs, and all that a bounded word can become. */
    readonly bounds: LaneBounds | undefined,
    private scalars = new Map<number, Fact>(),
    private vectors = new Map<number, Lanes>(),
    /** A bit for each VGPR that an ordinary instruction has written. */
    private written = new Int32Array(8),
  ) {}

  /** It starts with no checks, since a block may be reached with other flags too. */
  copy(): Known {
    const copy = new Known(this.bounds?.copy(), this.scalars, this.vectors, this.written);
    this.sharesScalars = this.sharesVectors = copy.sharesScalars = copy.sharesVectors = true;
    return copy;
  }

  /** Of an SGPR, of SCC, or of an inline integer. */
  get(operand: number): Fact {
    if (isInlineInteger(operand)) return constant(inlineInteger(operand));
    return operand === Operand.null ? constant(0) : (this.scalars.get(operand) ?? UNKNOWN);
  }

  /** Of an operand of the compare in `flag`, where that is set or clear. */
  given(flag: number, isSet: boolean, operand: number): Fact | undefined {
    return this.checks.find((check) => check.flag === flag && check.operand === operand)?.[isSet ? "ifSet" : "ifClear"];
  }

  checksOf(flag: number): Check[] {
    return this.checks.filter((check) => check.flag === flag);
  }

  addChecks(checks: readonly Check[]): void {
    if (checks.length > 0) this.checks = [...this.checks, ...checks];
  }

  /** What holds on one way out of a branch on `flag`. */
  where(flag: number, isSet: boolean): Known {
    const known = this.copy();
    for (const check of this.checksOf(flag)) known.set(check.operand, isSet ? check.ifSet : check.ifClear);
    if (flag === Operand.vccLo && !isSet) known.bounds?.noteVccIsZero();
    return known;
  }

  set(operand: number, fact: Fact): void {
    if (this.checks.length > 0) {
      const flag = operand === Operand.vccHi ? Operand.vccLo : operand;
      this.checks = this.checks.filter((check) => check.flag !== flag && check.operand !== operand);
    }
    if ((this.scalars.get(operand) ?? UNKNOWN) === fact) return;
    this.ownScalars();
    if (fact === UNKNOWN) this.scalars.delete(operand);
    else this.scalars.set(operand, fact);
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
    const isWritten = register <= LAST_VGPR && bit(this.written[(register >> 5) & 7]!, register & 31);
    return this.vectors.get(register) ?? (isWritten ? NO_LANES : ALL_BLANK);
  }

  setLanes(register: number, lanes: Lanes): void {
    this.ownVectors();
    this.vectors.set(register, lanes);
  }

  /** Keeps only what also holds in `other`, and says whether anything was lost. */
  meet(other: Known): boolean {
    let changed = this.bounds?.meet(other.bounds!) ?? false;
    for (const [operand, ours] of this.scalars === other.scalars ? [] : this.scalars) {
      const both = either(ours, other.get(operand));
      this.set(operand, both);
      changed ||= both !== ours;
    }
    if (this.vectors === other.vectors) return changed;
    this.ownVectors();
    const spills = this.vectors.size + other.vectors.size > 0;
    for (const register of spills ? new Set([...this.vectors.keys(), ...other.vectors.keys()]) : []) {
      const ours = this.lanes(register);
      const common = meetLanes(ours, other.lanes(register));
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
}

/** Gives `ours` itself where nothing is lost. */
function meetLanes(ours: Lanes, theirs: Lanes): Lanes {
  if (ours === theirs) return ours;
  let common: Map<number, Fact> | undefined;
  for (const [lane, own] of ours) {
    const other = theirs.get(lane);
    const both = other === undefined ? (theirs.has(BLANK) ? own : undefined) : either(own, other);
    if (both === own) continue;
    common ??= new Map(ours);
    if (both === undefined) common.delete(lane);
    else common.set(lane, both);
  }
  for (const lane of ours.has(BLANK) ? theirs.keys() : []) {
    if (ours.has(lane)) continue;
    common ??= new Map(ours);
    common.set(lane, theirs.get(lane)!);
  }
  return common ?? ours;
}
