/** Identities on booleans, selects and the wave's masks. */
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import type { Op } from "../op.js";
import { op } from "../ops/index.js";
import { BOOL, type Type } from "../types.js";
import { readFieldsApart } from "./fields.js";
import { hasBits, type Identities, isAllOnes, isConstant } from "./rule.js";

function areOpposite(a: Inst, b: Inst): boolean {
  return (a.op === op.not && a.args[0] === b) || (b.op === op.not && b.args[0] === a);
}

/** `and` or `or`. `absorbing` is the operand that decides the result alone. */
function connective(b: Builder, opcode: Op, absorbing: boolean, x: Inst, y: Inst): Inst | null {
  if (x.type !== BOOL) return null;
  if (isConstant(y)) return Boolean(y.data) === absorbing ? y : x;
  if (x === y) return x;
  if (areOpposite(x, y)) return b.bool(absorbing);
  if (x.op === opcode && x.args.includes(y)) return x;
  if (y.op === opcode && y.args.includes(x)) return y;
  return absorbed(b, opcode, x, y) ?? absorbed(b, opcode, y, x);
}

/** These give back the very mask that was saved, where compilers restore EXEC by `or`, or negate it twice. */
function absorbed(b: Builder, opcode: Op, x: Inst, y: Inst): Inst | null {
  const once = opcode === op.and && y.op === op.not ? y.args[0]! : undefined;
  const twice =
    once?.op === op.and && once.args.includes(x) ? once.args.find((arg) => arg.op === op.not)?.args[0] : undefined;
  if (twice?.op === op.and && twice.args.includes(x) && x.op !== op.not) return twice;
  if (!y.args.includes(x)) return null;
  if (y.op === (opcode === op.and ? op.or : op.and)) return x;
  return opcode === op.or && y.op === op.xor ? b.or(x, y.args[y.args[0] === x ? 1 : 0]!) : null;
}

function selectBoolean(b: Builder, condition: Inst, whenTrue: Inst, whenFalse: Inst): Inst | null {
  if (isConstant(whenTrue)) return whenTrue.data ? b.or(condition, whenFalse) : b.and(b.not(condition), whenFalse);
  if (isConstant(whenFalse)) return whenFalse.data ? b.or(b.not(condition), whenTrue) : b.and(condition, whenTrue);
  return null;
}

function select(b: Builder, type: Type, args: Inst[]): Inst | null {
  const condition = args[0]!;
  const whenTrue = args[1]!;
  const whenFalse = args[2]!;
  if (isConstant(condition)) return condition.data ? whenTrue : whenFalse;
  if (whenTrue === whenFalse || whenFalse.op === op.undef) return whenTrue;
  if (whenTrue.op === op.undef) return whenFalse;
  if (condition.op === op.not) return b.select(condition.args[0]!, whenFalse, whenTrue);
  if (whenTrue.op === op.select && whenTrue.args[0] === condition) {
    return b.select(condition, whenTrue.args[1]!, whenFalse);
  }
  if (whenFalse.op === op.select && whenFalse.args[0] === condition) {
    return b.select(condition, whenTrue, whenFalse.args[2]!);
  }
  return type === BOOL ? selectBoolean(b, condition, whenTrue, whenFalse) : null;
}

export const logicIdentities: Identities = {
  not: (_, __, args) => (args[0]!.op === op.not ? args[0]!.args[0]! : null),
  and: (b, _, args) => connective(b, op.and, false, args[0]!, args[1]!),
  or: (b, _, args) => connective(b, op.or, true, args[0]!, args[1]!),
  xor: (b, type, args) => {
    if (isConstant(args[1]!)) return args[1]!.data ? b.not(args[0]!) : args[0]!;
    if (type !== BOOL) return null;
    return args[0] === args[1] ? b.bool(false) : areOpposite(args[0]!, args[1]!) ? b.bool(true) : null;
  },
  xnor: (b, _, args) => b.not(b.op(op.xor, args[0]!, args[1]!)),
  select,

  // It stays under a true mask and over an undefined value: the lanes pass knows vector work by it.
  masked: (_, __, args) => (args[1] === args[2] || hasBits(args[0]!, 0) ? args[2]! : null),
  ballot: (b, type, args) => (hasBits(args[0]!, 0) ? b.fn.zero(type) : null),
  anyLane: (_, __, args) => (isConstant(args[0]!) ? args[0]! : null),
  anyInQuad: (_, __, args) => (isConstant(args[0]!) || args[0]!.op === op.anyInQuad ? args[0]! : null),
  laneBit: (b, _, args) => {
    const mask = args[0]!;
    if (mask.op === op.ballot) return mask.args[0]!;
    return hasBits(mask, 0) ? b.bool(false) : isAllOnes(mask) ? b.bool(true) : null;
  },
  readLane: (_, __, args) => (isConstant(args[0]!) ? args[0]! : null),
  readFirstLane: (b, _, args, data) => (isConstant(args[0]!) ? args[0]! : readFieldsApart(b, args, data)),
};
