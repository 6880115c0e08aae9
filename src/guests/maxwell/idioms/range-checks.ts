/**
 * Turns the test that a compiler puts round each buffer access back into the range check that it is, which a host
 * with robust buffers does for nothing. NAK branches round the access, and nouveau predicates it.
 *
 *   if (i + 3 < c[1][8]) x = globalLoad(c[1][4]:c[1][0] + i) else x = 0
 *     →   x = bufferLoad(descriptor(c[1][0], c[1][4], c[1][8]), i)
 */

import { type Scalar, wrap } from "../../../ir/bits.js";
import { Builder } from "../../../ir/builder.js";
import { keepOnlySuccessor, orderBlocks } from "../../../ir/cfg.js";
import type { Func } from "../../../ir/func.js";
import { accessOps, descriptorOf, type GuestAccess, guestAccessOf } from "../../../ir/guest.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { Effect, type Op, OpSet } from "../../../ir/op.js";
import type { MemoryAccess } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { U32 } from "../../../ir/types.js";
import { sumOf, termsOf } from "../../../resources/trace/addresses.js";
import { concatMap } from "../../../support/lists.js";
import { type FixedWord, fixedWordOf } from "./descriptor-loads.js";

const AS_BUFFER: Readonly<Record<GuestAccess["kind"], Op>> = {
  load: op.bufferLoad,
  store: op.bufferStore,
  atomic: op.bufferAtomic,
};

const GLOBAL_ACCESSES = accessOps("global");
const ACCESSES_AND_SELECTS = new OpSet([...GLOBAL_ACCESSES.members, op.select]);

/** A condition, or its opposite. */
interface Test {
  condition: Inst;
  holds: boolean;
}

interface CheckedAccess {
  /** The fixed words of the buffer's address and size. */
  descriptor: [low: Inst, high: Inst, size: Inst];
  offset: Inst[];
  test: Test;
}

function testOf(condition: Inst, holds = true): Test {
  return condition.op === op.not ? { condition: condition.args[0]!, holds: !holds } : { condition, holds };
}

/** Whether a value is the fixed word that lies some bytes before another. */
function liesBefore(value: Inst, word: FixedWord, bytes: number): boolean {
  const fixed = fixedWordOf(value);
  return fixed?.source === word.source && fixed.offset === word.offset - bytes;
}

function placeOf(word: Inst): string | undefined {
  const fixed = fixedWordOf(word);
  return fixed && `${fixed.source} ${fixed.offset}`;
}

/** NAK clamps an offset so that adding the access's size cannot wrap, which a range check never does. */
function unclamped(term: Inst, bytes: number): Inst[] {
  return term.op === op.umin && hasBits(term.args[1]!, 2 ** 32 - bytes) ? termsOf(term.args[0]!) : [term];
}

/** The test as `end + slack <= size`. */
function boundOf({
  condition: { op: opcode, args },
  holds,
}: Test): { end: Inst; size: Inst; slack: number } | undefined {
  const less = opcode === op.ult || opcode === op.ule;
  if (!less && opcode !== op.ugt && opcode !== op.uge) return undefined;
  const strict = (opcode === op.ult || opcode === op.ugt) === holds;
  return { end: args[less === holds ? 0 : 1]!, size: args[less === holds ? 1 : 0]!, slack: Number(strict) };
}

function constantOf(terms: readonly Inst[]): number {
  let sum = 0;
  for (const { op: opcode, data } of terms)
    if (opcode === op.constant) sum = (sum + Number(wrap(data as Scalar, 32))) | 0;
  return sum;
}

function haveSameVariables(first: readonly Inst[], second: readonly Inst[]): boolean {
  const count = (terms: readonly Inst[], term: Inst): number =>
    terms.reduce((sum, each) => sum + Number(each === term), 0);
  const agrees = (term: Inst): boolean => term.op === op.constant || count(first, term) === count(second, term);
  return first.every(agrees) && second.every(agrees);
}

/** Whether a term of an address's upper word is 0, or the sign of an offset, once that is known to be in range. */
function addsNothingInRange(term: Inst, offset: readonly Inst[]): boolean {
  if (term.op === op.constant) return term.type !== U32 || hasBits(term, 0);
  return term.op === op.ashr && hasBits(term.args[1]!, 31) && haveSameVariables(termsOf(term.args[0]!), offset);
}

/** Whether the test asks just that the access ends within the size that follows its base address. */
function checkOf({ args, data }: Inst, test: Test): CheckedAccess | undefined {
  const bound = boundOf(test);
  const size = bound && fixedWordOf(bound.size);
  if (!size) return undefined;
  const { bytes } = data as MemoryAccess;
  const lows = termsOf(args[1]!, 0);
  const low = lows.findIndex((term) => liesBefore(term, size, 8));
  const offset = lows.filter((_, index) => index !== low);
  const highs = termsOf(args[1]!, 1).filter((term) => !addsNothingInRange(term, offset));
  if (low < 0 || highs.length !== 1 || !liesBefore(highs[0]!, size, 4)) return undefined;
  const end = concatMap(termsOf(bound.end), (term) => unclamped(term, bytes));
  const matches = haveSameVariables(offset, end) && constantOf(end) + bound.slack === constantOf(offset) + bytes;
  return matches ? { descriptor: [lows[low]!, highs[0]!, bound.size], offset, test } : undefined;
}

/** The block after an arm of `header`, where that arm only computes values, with at most one access. */
function joinAfter(header: Block, arm: Block, access?: Inst): Block | undefined {
  if (arm.predecessors.length !== 1) return arm;
  const isPlain = arm.insts.every((inst) => inst === access || inst.op.effects === Effect.None);
  return isPlain && arm !== header && arm.terminator!.op === op.jump && !arm.continueTarget
    ? arm.successors[0]
    : undefined;
}

function moveAll(from: Block, b: Builder): void {
  for (const inst of from.insts) b.append(inst);
  from.insts = [];
}

/** Moves both arms of a range check into the block that branches, with the access predicated. */
function flatten(fn: Func, inst: Inst): CheckedAccess | undefined {
  const arm = inst.block!;
  const header = arm.predecessors[0];
  if (arm.predecessors.length !== 1 || header!.terminator!.op !== op.branch || !hasBits(inst.args[0]!, 1))
    return undefined;
  const taken = header!.successors[0] === arm;
  const condition = header!.terminator!.args[0]!;
  const other = header!.successors[taken ? 1 : 0]!;
  const join = joinAfter(header!, arm, inst);
  const check = join && join === joinAfter(header!, other) ? checkOf(inst, testOf(condition, taken)) : undefined;
  if (!join || !check) return undefined;
  const b = new Builder(fn);
  b.block = header!;
  b.offset = inst.offset;
  const inRange = taken ? condition : b.not(condition);
  inst.args[0] = inRange;
  if (other !== join) moveAll(other, b);
  moveAll(arm, b);
  const fromArm = join.predecessors.indexOf(arm);
  const fromOther = join.predecessors.indexOf(other === join ? header! : other);
  for (const { args } of join.phis) args[fromArm] = b.select(inRange, args[fromArm]!, args[fromOther]!);
  keepOnlySuccessor(fn, header!, arm);
  return check;
}

/** One buffer gets one binding, so it is bound by its size only if every access to it is checked. */
function findChecked(
  accesses: readonly Inst[],
  flattened: readonly (CheckedAccess | undefined)[],
): Map<Inst, CheckedAccess> {
  const checked = new Map<Inst, CheckedAccess>();
  const unchecked = new Set<string | undefined>();
  accesses.forEach((inst, index) => {
    const check = flattened[index] ?? checkOf(inst, testOf(inst.args[0]!));
    if (check) checked.set(inst, check);
    else for (const term of termsOf(inst.args[1]!)) unchecked.add(placeOf(term));
  });
  if (unchecked.size === 0) return checked;
  return new Map([...checked].filter(([, { descriptor }]) => !unchecked.has(placeOf(descriptor[0]))));
}

export function recognizeRangeChecks(fn: Func): void {
  const accesses = fn.withOp(GLOBAL_ACCESSES);
  if (accesses.length === 0) return;
  const flattened = accesses.map((inst) => flatten(fn, inst));
  if (flattened.some((check) => check !== undefined)) orderBlocks(fn);
  const checked = findChecked(accesses, flattened);
  if (checked.size === 0) return;
  const loads = new Map<Inst, Test>();
  rewriteOps(fn, ACCESSES_AND_SELECTS, (inst, b) => {
    const check = checked.get(inst);
    if (!check) return inst.op === op.select ? withoutZero(inst, loads) : undefined;
    const { kind, data } = guestAccessOf(inst)!;
    const address = [descriptorOf(b, check.descriptor), b.u32(0), sumOf(b, check.offset), b.u32(0)];
    const access = b.emit(AS_BUFFER[kind], inst.type, [b.bool(true), ...address, ...data], inst.data);
    if (kind === "load") loads.set(access, check.test);
    return access;
  });
}

/** A load out of range gives zero by itself. */
function withoutZero({ args }: Inst, loads: ReadonlyMap<Inst, Test>): Inst | undefined {
  for (const side of [1, 2]) {
    const value = args[side]!;
    const test = loads.get(value.op === op.extract ? value.args[0]! : value);
    if (test && test.condition === args[0] && test.holds === (side === 1) && hasBits(args[3 - side]!, 0)) return value;
  }
  return undefined;
}
