/** The rows of the instruction set, parsed on first use into what the decoder reads. */
import { bug } from "../../../support/errors.js";
import { interned } from "../../../support/lists.js";
import { byRow } from "../../../support/memo.js";
import { CHOICES } from "./choices.js";
import { type Mnemonic, PREDICATED, type Row, UNPREDICATED } from "./rows.js";

/** A field that is absent from a layout. */
export const ABSENT = -1;

export interface ModifierLayout {
  readonly key: string;
  /** The lowest bit, or `ABSENT` for a flag that the opcode implies. */
  readonly at: number;
  readonly width: number;
  /** A further, most significant bit that lies apart from the rest. */
  readonly topAt: number;
  /** The name of each value; a flag has none. */
  readonly names: readonly string[] | undefined;
  /** The name that listings leave out. */
  readonly silent: string | undefined;
}

/** How an operand's bits are read. The B forms are the 20-bit immediates, whose sign lies at bit 56. */
export type OperandSource = "R" | "P" | "SR" | "U" | "S" | "F" | "K" | "T" | "Bi" | "Bf" | "Bd" | "Bh";

export interface OperandLayout {
  readonly source: OperandSource;
  /** For an address: `[` memory, `a[` attribute, `c[` indexed bank, `k[` bank. `source` is then its offset's. */
  readonly bracket: string | undefined;
  readonly at: number;
  readonly width: number;
  readonly scale: number;
  readonly negateAt: number;
  readonly absoluteAt: number;
  readonly invertAt: number;
  readonly part: ModifierLayout | undefined;
  /** This layout holds if the bit is set, else `otherwise` does. */
  readonly whenAt: number;
  readonly otherwise: OperandLayout | undefined;
}

export interface Layout {
  /** Dense among the layouts. */
  readonly index: number;
  readonly mnemonic: Mnemonic;
  readonly opcode: number;
  readonly mask: number;
  readonly predicated: boolean;
  readonly modifiers: ReadonlyMap<string, ModifierLayout>;
  /** Those with values that are no instruction. */
  readonly partlyReserved: readonly ModifierLayout[];
  readonly operands: readonly OperandLayout[];
  /** Whether it has `.FTZ` or `.FMZ` to choose. */
  readonly mayFlush: boolean;
  readonly hasAttribute: boolean;
}

const IMMEDIATE_SIGN = 0x0100;

function position(text: string | undefined): number {
  return text === undefined ? ABSENT : Number(text);
}

function parseModifier(text: string): ModifierLayout {
  const [, key, list = key!, at, topAt] = /^(\w+)(?:=(\w+))?(?:@(\d+)(?:\+(\d+))?)?$/.exec(text)!;
  const written = CHOICES[list]?.split(" ");
  const names = written?.map((name) => interned(name.replace(/[()]/g, "")));
  return {
    key: interned(key!),
    at: position(at),
    width: names ? Math.log2(names.length) - (topAt ? 1 : 0) : 1,
    topAt: position(topAt),
    names,
    silent: names?.[written!.findIndex((name) => name.startsWith("("))],
  };
}

/** Replaces B and C by what they are in the opcode's form. */
function inForm(operand: string, form: string): string {
  if (operand === "C") return form === "x" ? "K" : "R39";
  if (!operand.startsWith("B")) return operand;
  if (form === "i") return operand === "Bu" ? "U20:16" : operand;
  return form === "c" ? "K" : form === "x" ? "R39" : "R20";
}

function parseOperand(text: string, form: string): OperandLayout {
  const [, whenAt, chosen, otherwise] = /^(?:(\d+)\?)?([^/]+)(?:\/(.+))?$/.exec(text)!;
  const [head, ...suffixes] = chosen!.split(" ");
  const match = /^([ack]?\[)?([A-Za-z]+)(\d+)?(?::(\d+))?(?:\*(\d+))?]?$/.exec(inForm(head!, form));
  if (!match) throw bug(`the operand "${text}" of the Maxwell table does not parse`);
  const [, bracket, source, at, width, scale = "1"] = match;
  const suffix = (sign: string): string | undefined => suffixes.find((each) => each[0] === sign)?.slice(1);
  const part = suffix(".");
  return {
    source: interned(source as OperandSource),
    bracket: bracket && interned(bracket),
    at: position(at),
    width: position(width),
    scale: Number(scale),
    negateAt: position(suffix("-")),
    absoluteAt: position(suffix("|")),
    invertAt: position(suffix("~")),
    part: part ? parseModifier(part) : undefined,
    whenAt: position(whenAt),
    otherwise: otherwise ? parseOperand(otherwise, form) : undefined,
  };
}

let layoutCount = 0;

function parseRow([mnemonic, opcodes, modifiers, operands]: Row, predicated: boolean): Layout[] {
  const [forms, mask] = opcodes.split("/");
  const parsedModifiers = new Map((modifiers.match(/\S+/g) ?? []).map(parseModifier).map((each) => [each.key, each]));
  return forms!.split(" ").map((written) => {
    const form = written.slice(0, -4);
    const parsedOperands = operands ? operands.split(", ").map((operand) => parseOperand(operand, form)) : [];
    return {
      index: layoutCount++,
      mnemonic: mnemonic as Mnemonic,
      opcode: Number.parseInt(written.slice(-4), 16),
      mask: Number.parseInt(mask!, 16) & ~(form === "i" ? IMMEDIATE_SIGN : 0),
      predicated,
      modifiers: parsedModifiers,
      partlyReserved: [...parsedModifiers.values()].filter(({ names }) => names?.includes("?")),
      operands: parsedOperands,
      mayFlush: parsedModifiers.has("FTZ") || parsedModifiers.has("denormal"),
      hasAttribute: parsedOperands.some(({ bracket }) => bracket === "a["),
    };
  });
}

let layouts: readonly Layout[] | undefined;

export function allLayouts(): readonly Layout[] {
  layouts ??= [
    ...PREDICATED.flatMap((row) => parseRow(row, true)),
    ...UNPREDICATED.flatMap((row) => parseRow(row, false)),
  ];
  return layouts;
}

/** `find`, which is asked only once for each layout. */
export const byLayout = <Result>(find: (layout: Layout) => Result): ((layout: Layout) => Result) => byRow(find);

/** No opcode is longer than 13 bits. Filled as opcodes are met; `null` marks one that is no instruction. */
const byOpcode = new Array<Layout | null | undefined>(1 << 13);

/** The layout of the instruction with this upper word. */
export function layoutOf(high: number): Layout | undefined {
  const index = high >>> 19;
  if (byOpcode[index] === undefined) {
    byOpcode[index] = allLayouts().find((layout) => ((high >>> 16) & layout.mask) === layout.opcode) ?? null;
  }
  return byOpcode[index] ?? undefined;
}
