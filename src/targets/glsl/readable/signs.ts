/**
 * Chooses between `int` and `uint` for the words of guest code, so that few need a conversion. The bits stay the same.
 *
 *   uint i = 0u;  int(i) < int(n)      →      int i = 0;  i < n
 */
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pointeeOf, scalarOf, U32 } from "../../../ir/types.js";
import { classOf } from "../../../spirv-binary/grammar.js";
import { integersLike } from "../../legalize/values.js";
import { isCount, SIGNED_OPERATIONS } from "../../operands.js";
import { isSignedBuiltIn } from "../built-ins.js";
import { SIGNED_RESULTS, wantedSign } from "../operations.js";
import { glslOp } from "../ops.js";
import { Classes } from "./classes.js";
import { isMoved } from "./float-types.js";

const EITHER_SIGN = new Set<Op>([
  op.iadd,
  op.isub,
  op.imul,
  op.ineg,
  op.bitAnd,
  op.bitOr,
  op.bitXor,
  op.bitNot,
  op.shl,
]);

const isWords = ({ type, block }: Inst): boolean =>
  block !== null &&
  (type.kind === "int" || type.kind === "vector") &&
  scalarOf(type).kind === "int" &&
  scalarOf(type).bits === 32;
const isSignedMemory = (pointer: Inst): boolean => isSignedBuiltIn(pointer) ?? scalarOf(pointeeOf(pointer)).signed;

export function chooseSigns(fn: Func): void {
  const classes = new Classes();
  const vote = (value: Inst, signed: boolean | undefined): void =>
    classes.vote(value, signed === undefined ? 0 : signed ? 1 : -1);
  const all = fn.allInsts();
  for (const inst of all) {
    const passes = (index: number): boolean =>
      isMoved(inst, index) || (EITHER_SIGN.has(inst.op) && !isCount(inst, index));
    for (const [index, arg] of inst.args.entries()) {
      if (!isWords(arg)) continue;
      if (passes(index)) classes.join(inst, arg);
      else if (inst.op === op.ieq || inst.op === op.ine) classes.join(inst, arg);
      else vote(arg, signOfUse(inst, index));
    }
    if (isWords(inst) && inst.op !== glslOp.field && !inst.args.some((_, index) => passes(index)))
      vote(inst, signOfResult(inst));
  }
  for (const inst of all) if (isWords(inst)) inst.type = integersLike(inst.type, classes.wins(inst));
}

function signOfUse(user: Inst, index: number): boolean | undefined {
  if (user.op === op.store || user.op === glslOp.storePicked) return isSignedMemory(user.args[0]!);
  if (classOf(user.op.spirv) === "Image" || user.op === op.texelPointer)
    return user.op === op.imageWrite && index === 2 ? undefined : true;
  return user.op === op.bitcast || user.op === op.accessChain ? undefined : wantedSign(user, index);
}

function signOfResult(inst: Inst): boolean | undefined {
  if (inst.op === op.bitcast) return undefined;
  if (inst.op === op.load) return isSignedMemory(inst.args[0]!);
  const isQuery = [op.imageSize, op.imageSizeLod, op.imageLevels, op.imageSamples].some((row) => row === inst.op);
  return isQuery || SIGNED_RESULTS.has(inst.op) || SIGNED_OPERATIONS.has(inst.op) || scalarOf(inst.type) !== U32;
}
