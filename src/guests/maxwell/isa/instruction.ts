/** A decoded instruction: its operands, and its modifiers by name. */
import { ABSENT, type Layout, layoutOf, type ModifierLayout, type OperandLayout } from "./layout.js";
import type { Mnemonic } from "./rows.js";

/** The register that reads as zero and ignores writes. */
export const RZ = 255;
/** The predicate that reads as true and ignores writes. */
export const PT = 7;
export const INSTRUCTION_BYTES = 8;
/** A control word, which only schedules, and the three instructions after it. */
export const BUNDLE_BYTES = 32;

export type OperandKind =
  | "register"
  | "predicate"
  | "special"
  | "integer"
  /** `value` is a float's bits; for `double`, the upper half of them. */
  | "float"
  | "double"
  /** `value` is the distance from the next instruction. */
  | "target"
  /** These three lie at `register` plus `value` bytes. */
  | "constant"
  | "memory"
  | "attribute";

export interface Operand {
  kind: OperandKind;
  /** The number of a register, predicate or special register. */
  register: number;
  value: number;
  bank: number;
  negate: boolean;
  absolute: boolean;
  invert: boolean;
  /** Which part of the word is read, such as `H1` or `B2`, where the instruction can choose. */
  part: string | undefined;
  /** Whether `part` is the default. */
  whole: boolean;
}

/** Most operands are whole registers or predicates, and equal ones share an object. By number and three modifiers. */
const PLAIN_OPERANDS = new Array<Operand | undefined>(8 * (RZ + 1 + PT + 1));

export class Instruction {
  readonly mnemonic: Mnemonic;
  readonly operands: readonly Readonly<Operand>[];
  /** The predicate that it runs under. */
  readonly guard: number;
  readonly guardInverted: boolean;
  /** Set by flow recovery, where a run of instructions starts in some call. */
  startsRun = false;
  /** Likewise, once it has read on from here. */
  following: Instruction | null = null;

  constructor(
    readonly offset: number,
    readonly low: number,
    readonly high: number,
    readonly layout: Layout,
  ) {
    this.mnemonic = layout.mnemonic;
    this.guard = layout.predicated ? this.bits(16, 3) : PT;
    this.guardInverted = layout.predicated && this.bit(19);
    const operands = new Array<Operand>(layout.operands.length);
    for (let i = 0; i < operands.length; i++) operands[i] = this.readOperand(layout.operands[i]!);
    this.operands = operands;
  }

  /** Whether a flag is set. One that this layout lacks is not. */
  has(flag: string): boolean {
    const modifier = this.layout.modifiers.get(flag);
    return modifier !== undefined && (modifier.at === ABSENT || this.bit(modifier.at));
  }

  /** The name of a modifier's value, where this layout has the modifier. */
  choice(key: string): string | undefined {
    const modifier = this.layout.modifiers.get(key);
    return modifier && this.nameOf(modifier);
  }

  nameOf(modifier: ModifierLayout): string | undefined {
    const top = this.bit(modifier.topAt) ? 1 << modifier.width : 0;
    return modifier.names?.[this.bits(modifier.at, modifier.width) | top];
  }

  private bit(at: number): boolean {
    return at !== ABSENT && ((at < 32 ? this.low >>> at : this.high >>> (at - 32)) & 1) === 1;
  }

  private bits(at: number, width: number): number {
    const shifted = at >= 32 ? this.high >>> (at - 32) : at === 0 ? this.low : (this.low >>> at) | (this.high << -at);
    return (shifted << -width) >>> -width;
  }

  private signedBits(at: number, width: number): number {
    return (this.bits(at, width) << -width) >> -width;
  }

  private readOperand(candidate: OperandLayout): Operand {
    const layout = candidate.otherwise && !this.bit(candidate.whenAt) ? candidate.otherwise : candidate;
    const isRegister = layout.source === "R";
    if (!(isRegister || layout.source === "P") || layout.part || layout.bracket) return this.newOperand(layout);
    const modifiers =
      Number(this.bit(layout.negateAt)) +
      2 * Number(this.bit(layout.absoluteAt)) +
      4 * Number(this.bit(layout.invertAt));
    const key = 8 * (isRegister ? this.bits(layout.at, 8) : RZ + 1 + this.bits(layout.at, 3)) + modifiers;
    PLAIN_OPERANDS[key] ??= this.newOperand(layout);
    return PLAIN_OPERANDS[key];
  }

  private newOperand(layout: OperandLayout): Operand {
    const part = layout.part && this.nameOf(layout.part);
    const operand: Operand = {
      kind: "integer",
      register: RZ,
      value: 0,
      bank: 0,
      negate: this.bit(layout.negateAt),
      absolute: this.bit(layout.absoluteAt),
      invert: this.bit(layout.invertAt),
      part,
      whole: part === layout.part?.silent,
    };
    this.readSource(operand, layout);
    if (layout.bracket) this.readAddress(operand, layout.bracket);
    return operand;
  }

  private readSource(operand: Operand, { source, at, width, scale }: OperandLayout): void {
    switch (source) {
      case "R":
      case "SR":
      case "P":
        operand.kind = source === "R" ? "register" : source === "P" ? "predicate" : "special";
        operand.register = this.bits(at, source === "P" ? 3 : 8);
        break;
      case "U":
        operand.value = this.bits(at, width);
        break;
      case "S":
        operand.value = this.signedBits(at, width) * scale;
        break;
      case "F":
        operand.kind = "float";
        operand.value = this.bits(at, 32);
        break;
      case "K":
        operand.kind = "constant";
        operand.bank = this.bits(34, 5);
        operand.value = this.bits(20, 14) * 4;
        break;
      case "T":
        operand.kind = "target";
        operand.value = this.signedBits(20, 24);
        break;
      case "Bi":
        operand.value = this.bits(20, 19) - (this.bits(56, 1) << 19);
        break;
      case "Bf":
      case "Bd":
        operand.kind = source === "Bf" ? "float" : "double";
        operand.value = ((this.bits(56, 1) << 31) | (this.bits(20, 19) << 12)) >>> 0;
        break;
      case "Bh":
        // Each half keeps its sign, its exponent and four bits of its fraction.
        operand.value = ((this.bits(56, 1) << 31) | (this.bits(30, 9) << 22) | (this.bits(20, 10) << 6)) >>> 0;
        break;
    }
  }

  private readAddress(operand: Operand, bracket: string): void {
    operand.kind = bracket === "[" ? "memory" : bracket === "a[" ? "attribute" : "constant";
    if (bracket !== "k[") operand.register = this.bits(8, 8);
    if (operand.kind === "constant") operand.bank = this.bits(36, 5);
  }
}

/** The instruction with these two halves, or `undefined` where they are none. */
export function decode(low: number, high: number, offset: number): Instruction | undefined {
  const layout = layoutOf(high);
  if (!layout) return undefined;
  const instruction = new Instruction(offset, low, high, layout);
  for (const modifier of layout.partlyReserved) if (instruction.nameOf(modifier) === "?") return undefined;
  for (const operand of instruction.operands) if (operand.part === "?") return undefined;
  return instruction;
}
