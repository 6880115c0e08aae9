/**
 * Where a jump goes. Compilers turn `switch` into a table in a constant bank:
 *
 *   IMNMX.U32 R5, R5, 0x2, PT       three entries
 *   SHL       R5, R5, 0x2
 *   LDC       R5, c[0x1][R5+0xc]    the table
 *   BRX       [R5-0x12f8]           the offset cancels the next address, so entries are offsets into the code
 */

import type { Assumption } from "../../../host/assumptions.js";
import { assumption } from "../../../host/assumptions.js";
import type { Chain } from "../../../host/origins.js";
import { CodeField } from "../../../host/reflection.js";
import { overBudget } from "../../../support/budgets.js";
import { hex } from "../../../support/bytes.js";
import { badInput, pastLimit, unsupported } from "../../../support/errors.js";
import { LIMITS } from "../../../support/limits.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { INSTRUCTION_BYTES, type Instruction, type Operand, PT, RZ } from "../isa/instruction.js";
import { FOREIGN, type Program, whereIs } from "../program.js";
import { possibleCases } from "./cases.js";
import { isAbsolute, isConditional, transferOf } from "./transfers.js";

/** The targets of an indirect jump, by the value of its register or bank word. */
export type JumpTable = Map<number, number>;

function positionAt(program: Program, from: Instruction, value: number): number {
  return isAbsolute(from) ? program.absolute(from, value >>> 0) : program.relative(from, value);
}

function missingBank(from: Instruction, what: string, { bank, value }: Operand): Error {
  return badInput(`${what} at c[${bank}][${hex(value)}] cannot be read`, {
    ...whereIs(from),
    advice: `Supply constant bank ${bank} in \`constantBuffers\`.`,
  });
}

/** The one target of a jump, call or push. */
export function directTarget(program: Program, from: Instruction): number {
  const operand = from.operands[0]!;
  const value = operand.kind === "constant" ? program.target(operand.bank, operand.value) : operand.value;
  if (value === undefined) throw missingBank(from, "the target", operand);
  return positionAt(program, from, value);
}

/** The nearest instruction before `from`, in its straight run, whose destination is the register, if it surely ran. */
function definition(program: Program, from: Instruction, register: number): Instruction | undefined {
  for (let at = from.offset - INSTRUCTION_BYTES; at >= program.start; at -= INSTRUCTION_BYTES) {
    if (program.align(at) !== at) continue;
    const instruction = at >= FOREIGN ? program.fetch(at) : program.peek(at);
    if (!instruction) return undefined;
    const action = transferOf(instruction)?.action;
    if (action && action !== "push" && !isConditional(instruction)) return undefined;
    const first = instruction.operands[0];
    if (first?.kind !== "register" || first.register !== register) continue;
    const runsWithIt = instruction.guard === from.guard && instruction.guardInverted === from.guardInverted;
    return runsWithIt || (instruction.guard === PT && !instruction.guardInverted) ? instruction : undefined;
  }
  return undefined;
}

function immediateOf(operand: Operand): number | undefined {
  return operand.kind === "integer" && !operand.invert ? operand.value >>> 0 : undefined;
}

/** The largest index that the instruction lets through, where it is an unsigned minimum or a mask. */
function upperBound(limit: Instruction | undefined): number | undefined {
  if (limit?.mnemonic === "IMNMX") {
    const [, , bound, minimum] = limit.operands;
    const isMinimum = minimum!.register === PT && !minimum!.invert;
    return isMinimum && limit.choice("sign") === "U32" ? immediateOf(bound!) : undefined;
  }
  return limit?.choice("logic") === "AND" ? immediateOf(limit.operands.at(-1)!) : undefined;
}

/** The bank operand that holds the jump's table, with the table's length and stride. */
function locateTable(program: Program, jump: Instruction): { table: Operand; length: number; stride: number } {
  const operand = jump.operands[0]!;
  const load = operand.kind === "constant" ? jump : definition(program, jump, operand.register);
  const table = load === jump ? operand : load?.mnemonic === "LDC" ? load.operands[1]! : undefined;
  if (table?.register === RZ) return { table, length: 1, stride: 0 };
  const scale = table && definition(program, load!, table.register);
  const shift = scale?.mnemonic === "SHL" ? immediateOf(scale.operands[2]!) : undefined;
  const bound = shift === undefined ? undefined : upperBound(definition(program, scale!, scale!.operands[1]!.register));
  if (bound === undefined) {
    throw unsupported("the targets of this indirect jump cannot be found", {
      ...whereIs(jump),
      advice:
        "wavelift follows a table in a constant bank whose index is bounded by IMNMX.U32 or a mask, then shifted.",
    });
  }
  if (bound >= LIMITS.jumpTableEntries) {
    throw pastLimit(`a jump table has ${bound + 1} entries, more than ${LIMITS.jumpTableEntries}`, whereIs(jump));
  }
  return { table: table!, length: bound + 1, stride: 1 << shift! };
}

type Run = [first: number, last: number];

/** Of entries in the order of their targets. */
function runsOf(entries: readonly number[]): Run[] {
  const runs: Run[] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run && run[1] + INSTRUCTION_BYTES === entry) run[1] = entry;
    else runs.push([entry, entry]);
  }
  return runs;
}

function liesIn(entry: Chain, runs: readonly Run[]): Chain {
  const constant = (value: number): Chain => ({ op: "constant", value });
  return runs
    .map(
      ([first, last]): Chain => ({
        op: "less",
        a: { op: "sub", a: entry, b: constant(first) },
        b: constant(last - first + 1),
      }),
    )
    .reduce((a, b) => ({ op: "or", a, b }));
}

export function jumpTable(program: Program, jump: Instruction, assumptions: Assumption[]): JumpTable {
  const { table, length, stride } = locateTable(program, jump);
  const bias = jump.operands[0]!.kind === "constant" ? 0 : jump.operands[0]!.value;
  const { bank } = table;
  const offsets = Array.from({ length }, (_, index) => table.value + index * stride);
  const entries = offsets.map((offset) => program.target(bank, offset));
  const given = entries.filter((entry) => entry !== undefined);
  const known = new Map(given.map((entry) => [entry >>> 0, positionAt(program, jump, entry + bias)]));
  if (given.length === length) return known;
  const cases = jump.offset < FOREIGN ? possibleCases(program, jump, length) : [];
  if (cases.length === 0) throw missingBank(jump, `the jump table of ${length} entries`, table);
  const base = isAbsolute(jump)
    ? -program.ownAddress(assumptions, "the code has JMX")
    : jump.offset + INSTRUCTION_BYTES;
  const entryFor = (position: number): number => (position - base - bias) >>> 0;
  assumptions.push(
    assumption(
      MAXWELL_ASSUMED.jumpTable,
      cases.map((position) => hex(entryFor(position))),
      `the jump table at c[${table.bank}][${hex(table.value)}] was not given, and the code allows these targets`,
    ),
  );
  // An entry may name the control word before its instruction.
  const spellings = (position: number): number[] =>
    [position - INSTRUCTION_BYTES, position].filter((each) => program.align(each) === position);
  const targets = new Map(cases.flatMap((position) => spellings(position).map((each) => [entryFor(each), position])));
  program.hasGuessedTargets = true;
  // A bank may end before the last entry that the index's bound allows, and then a draw's may too, or be padded with zeros.
  const all = new Map([...targets, ...known]);
  const isPart = given.length > 0;
  const runs = runsOf([...all.keys(), ...(isPart ? [0] : [])].sort((a, b) => a - b));
  for (const [index, offset] of offsets.entries()) {
    if (entries[index] !== undefined) continue;
    const entry = { op: "bank", bank, offset } as const;
    const check = overBudget("jumpTableChecks", runs.length * length)
      ? { origin: entry, value: isPart ? 0 : entryFor(cases[index % cases.length]!) }
      : { origin: liesIn(entry, runs), value: 1 };
    program.specialized.push({ field: isPart ? CodeField.tail : "jump table", ...check });
  }
  return all;
}
