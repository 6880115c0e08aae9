/** What each control-flow instruction does. */
import { type Instruction, PT } from "../isa/instruction.js";
import { byLayout } from "../isa/layout.js";
import type { Mnemonic } from "../isa/rows.js";

/** The kinds of token on a warp's control stack. */
export const TOKEN_KINDS = ["sync", "break", "continue", "return", "long-jump", "exit"] as const;
export type TokenKind = (typeof TOKEN_KINDS)[number];

export type Transfer =
  | { action: "jump" | "table" }
  /** A call pushes the address after it and jumps; a push names its token's target and falls through. */
  | { action: "push" | "call" | "pop"; kind: TokenKind };

const TRANSFERS = new Map<Mnemonic, Transfer>([
  ["BRA", { action: "jump" }],
  ["JMP", { action: "jump" }],
  ["BRX", { action: "table" }],
  ["JMX", { action: "table" }],
  ["CAL", { action: "call", kind: "return" }],
  ["JCAL", { action: "call", kind: "return" }],
  ["SSY", { action: "push", kind: "sync" }],
  ["PBK", { action: "push", kind: "break" }],
  ["PCNT", { action: "push", kind: "continue" }],
  ["PRET", { action: "push", kind: "return" }],
  ["PLONGJMP", { action: "push", kind: "long-jump" }],
  ["PEXIT", { action: "push", kind: "exit" }],
  ["SYNC", { action: "pop", kind: "sync" }],
  ["BRK", { action: "pop", kind: "break" }],
  ["CONT", { action: "pop", kind: "continue" }],
  ["RET", { action: "pop", kind: "return" }],
  ["LONGJMP", { action: "pop", kind: "long-jump" }],
  ["EXIT", { action: "pop", kind: "exit" }],
  ["BPT", { action: "pop", kind: "exit" }],
]);

export const FLOW_MNEMONICS: readonly Mnemonic[] = [...TRANSFERS.keys()];

const transferIn = byLayout(({ mnemonic }) => TRANSFERS.get(mnemonic));

/** What the instruction does to the flow. One that can never run does nothing. */
export function transferOf(instruction: Instruction): Transfer | undefined {
  const transfer = transferIn(instruction.layout);
  if (!transfer) return undefined;
  const never = (instruction.guard === PT && instruction.guardInverted) || instruction.choice("condition") === "F";
  return never ? undefined : transfer;
}

export function isConditional(instruction: Instruction): boolean {
  return instruction.guard !== PT || (instruction.choice("condition") ?? "T") !== "T";
}

/** Whether its target is an address in the code segment, and not a distance. */
export function isAbsolute({ mnemonic }: Instruction): boolean {
  return mnemonic === "JMP" || mnemonic === "JMX" || mnemonic === "JCAL";
}

/** The instructions that push a kind of token. */
export function pushersOf(kind: TokenKind): Mnemonic[] {
  return [...TRANSFERS]
    .filter(([, it]) => "kind" in it && it.kind === kind && it.action !== "pop")
    .map(([name]) => name);
}
