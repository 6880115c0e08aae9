/**
 * Where a jump table that cannot be read may lead. A block that nothing else reaches is surely a case. If there are
 * fewer of those than entries, cases may fall into each other, and so start at any instruction up to their join.
 */

import { INSTRUCTION_BYTES, type Instruction, RZ } from "../isa/instruction.js";
import type { Program } from "../program.js";
import { isConditional, transferOf } from "./transfers.js";

/** What follows a jump, but for the inside of the constructs that start there. */
interface Cases {
  code: Instruction[];
  /** Those that nothing else reaches. */
  starts: Set<Instruction>;
  /** Where cases jump to. */
  exits: number[];
  /** Where they meet. Infinite if each ends the thread. */
  join: number;
}

/** The positions, in order. */
export function possibleCases(program: Program, jump: Instruction, entries: number): number[] {
  const whole = wholeCode(program);
  const at = whole.indexOf(jump);
  if (at < 0) return [];
  const open = whole.slice(0, at).filter((push) => isPush(push) && (targetOf(program, push) ?? 0) > jump.offset);
  const { code, starts, exits, join } = findCases(program, whole, at, open.at(-1));
  const positions = [join, ...[...starts].map(({ offset }) => offset), ...exits.filter((exit) => exit <= jump.offset)];
  if (starts.size < entries) {
    const bound = withinAddresses(code);
    let inCase = false;
    for (const instruction of code) {
      inCase ||= starts.has(instruction);
      if ((instruction.offset <= join || inCase) && !bound.has(instruction)) positions.push(instruction.offset);
      if (instruction.offset === join || !fallsThrough(instruction)) inCase = false;
    }
  }
  // To jump to a token's target would leave the token for the pop of an outer construct to find.
  const popped = open.length > 1 ? targetOf(program, open.at(-1)!) : undefined;
  return [...new Set(positions)]
    .filter((position) => position !== popped && program.peek(position))
    .sort((x, y) => x - y);
}

/** `push` is the innermost that is open at the jump. It may be the switch's own, or that of a construct round it. */
function findCases(program: Program, whole: readonly Instruction[], at: number, push: Instruction | undefined): Cases {
  const named = new Set(whole.map((instruction) => targetOf(program, instruction)));
  const closed = push ? targetOf(program, push)! : Infinity;
  const { offset: jump } = whole[at]!;
  const cases: Cases = { code: [], starts: new Set(), exits: [], join: closed };
  let pops = push !== undefined && whole.slice(whole.indexOf(push) + 1, at).every((each) => !transferOf(each));
  let inCase = false;
  for (let index = at + 1, resume = 0; index < whole.length; index++) {
    const instruction = whole[index]!;
    const { offset } = instruction;
    if (offset < resume) continue;
    const action = transferOf(instruction)?.action;
    const target = targetOf(program, instruction);
    const isStart = !fallsThrough(whole[index - 1]!) && !named.has(offset);
    const isJoined = offset >= cases.join;
    if (target === offset || (action === "table" && isJoined) || (isStart && isPadding(program, whole, index))) break;
    if (isStart || index === at + 1) cases.starts.add(instruction);
    inCase = cases.starts.has(instruction) || (inCase && offset !== cases.join);
    cases.code.push(instruction);
    if (isPush(instruction)) resume = target ?? 0;
    if (fallsThrough(instruction)) continue;
    if (inCase || !isJoined) {
      if (target !== undefined) cases.exits.push(target);
      pops ||= action === "pop" && instruction.mnemonic !== "EXIT" && offset < closed;
      const furthest = Math.max(...cases.exits);
      cases.join = pops || furthest <= jump ? closed : Math.min(furthest, closed);
    }
    inCase = false;
  }
  return cases;
}

function wholeCode(program: Program): Instruction[] {
  const code: Instruction[] = [];
  for (let next = program.peek(program.align(program.start)); next; next = program.peek(program.after(next)))
    code.push(next);
  return code;
}

function targetOf(program: Program, { offset, operands: [first] }: Instruction): number | undefined {
  return first?.kind === "target" ? program.align(offset + INSTRUCTION_BYTES + first.value) : undefined;
}

function isPush(instruction: Instruction): boolean {
  return transferOf(instruction)?.action === "push";
}

function fallsThrough(instruction: Instruction): boolean {
  const action = transferOf(instruction)?.action;
  return action === undefined || action === "push" || action === "call" || isConditional(instruction);
}

/** Compilers end with NOPs, or a branch to itself, and after that may come anything. */
function isPadding(program: Program, code: readonly Instruction[], index: number): boolean {
  const end = code.find((instruction, at) => at >= index && !fallsThrough(instruction));
  return !end || targetOf(program, end) === end.offset;
}

/** From the first half of a wide addition to the access that it is for. A case that started there would lack its address. */
function withinAddresses(code: readonly Instruction[]): Set<Instruction> {
  const within = new Set<Instruction>();
  let run: Instruction[] | undefined;
  let address = RZ;
  for (const instruction of code) {
    run?.push(instruction);
    const isAccess = instruction.operands.some(({ kind, register }) => kind === "memory" && register === address);
    if (run && (isAccess || instruction.has("X"))) for (const each of run) within.add(each);
    if (isAccess || transferOf(instruction)) run = undefined;
    else if (instruction.has("CC") && !instruction.has("X")) [run, address] = [[], instruction.operands[0]!.register];
  }
  return within;
}
