/**
 * Where a jump table that cannot be read may lead. A block that nothing else reaches is surely a case. If there are
 * fewer of those than entries, cases may fall into each other, and so start at any instruction up to their join.
 */

import { INSTRUCTION_BYTES, type Instruction, RZ } from "../isa/instruction.js";
import type { Program } from "../program.js";
import { isConditional, transferOf } from "./transfers.js";

/** The positions, in order. */
export function possibleCases(program: Program, jump: Instruction, entries: number): number[] {
  const code = wholeCode(program);
  const named = new Set(code.map((instruction) => targetOf(program, instruction)));
  const at = code.indexOf(jump);
  const opened = code.slice(0, at).findLast((push) => isPush(push) && (targetOf(program, push) ?? 0) > jump.offset);
  const closed = opened && targetOf(program, opened);

  /** What follows the jump, but for the inside of the constructs that start there. */
  const level: Instruction[] = [];
  const unreached = new Set<Instruction>();
  const exits: number[] = [];
  const join = (): number => closed ?? Math.max(...exits, 0);
  for (let index = at + 1, resume = 0; index < code.length; index++) {
    const instruction = code[index]!;
    const { offset } = instruction;
    if (offset < resume) continue;
    const action = transferOf(instruction)?.action;
    const target = targetOf(program, instruction);
    const isJoined = join() > jump.offset && join() <= offset;
    if (action === "table" && isJoined) break;
    const isUnreached = (index === at + 1 || !fallsThrough(code[index - 1]!)) && !named.has(offset);
    if (!fallsThrough(code[index - 1]!) && (target === offset || (isUnreached && isPadding(program, code, index))))
      break;
    if (isUnreached) unreached.add(instruction);
    if (isPush(instruction)) resume = target ?? 0;
    level.push(instruction);
    // Only what is surely within a case tells where the cases meet.
    if (action === "jump" && target !== undefined && (!isJoined || isInCase(level, unreached, join())))
      exits.push(target);
  }

  const meetings = closed === undefined ? exits.filter((exit) => exit <= jump.offset || exit === join()) : [closed];
  const positions = [...unreached].map(({ offset }) => offset).concat(meetings);
  if (unreached.size < entries) {
    const end = join() > jump.offset ? join() : Infinity;
    const bound = withinAddresses(level);
    let inCase = false;
    for (const instruction of level) {
      inCase ||= unreached.has(instruction);
      if ((instruction.offset <= end || inCase) && !bound.has(instruction)) positions.push(instruction.offset);
      if (instruction.offset === end || !fallsThrough(instruction)) inCase = false;
    }
    positions.push(...exits);
  }
  return [...new Set(positions)].filter((position) => program.peek(position)).sort((x, y) => x - y);
}

/** Whether the last instruction is in a straight run that starts with a case, and does not pass the join. */
function isInCase(level: readonly Instruction[], unreached: ReadonlySet<Instruction>, join: number): boolean {
  const start = level.findLast(
    (instruction, index) => index === 0 || instruction.offset === join || !fallsThrough(level[index - 1]!),
  );
  return unreached.has(start!);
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
function withinAddresses(level: readonly Instruction[]): Set<Instruction> {
  const within = new Set<Instruction>();
  let run: Instruction[] | undefined;
  let address = RZ;
  for (const instruction of level) {
    run?.push(instruction);
    const isAccess = instruction.operands.some(({ kind, register }) => kind === "memory" && register === address);
    if (run && (isAccess || instruction.has("X"))) for (const each of run) within.add(each);
    if (isAccess || transferOf(instruction)) run = undefined;
    else if (instruction.has("CC") && !instruction.has("X")) [run, address] = [[], instruction.operands[0]!.register];
  }
  return within;
}
