/**
 * Drops the components of vectors that nothing ever reads, so that no frame keeps them.
 *
 *   v = vec3(x, y, z) * 2;  use v.x   →   v = vec3(x, 0, 0) * 2;  use v.x
 */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { Effect } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";

/** For any value that is no vector, the one bit stands for all of it. */
const widthOf = ({ type }: Inst): number => (type.kind === "vector" ? type.count : 1);
const everything = (value: Inst): number => (1 << widthOf(value)) - 1;

/** Returns, by value id, a bit for each component that is read. */
export function dropUnusedComponents(fn: Func): Int32Array {
  const used = new Int32Array(fn.idBound);
  const pending: Inst[] = [];
  const use = (value: Inst, mask: number): void => {
    if ((mask & ~used[value.id]!) !== 0) pending.push(value);
    used[value.id]! |= mask;
  };
  fn.forEachInst((inst) => {
    if ((inst.op.effects & (Effect.Writes | Effect.Pinned)) !== 0) use(inst, everything(inst));
  });
  for (let inst = pending.pop(); inst; inst = pending.pop()) {
    for (const [index, mask] of operandMasks(inst, used[inst.id]!).entries()) use(inst.args[index]!, mask);
  }
  fn.forEachInst((inst) => {
    if (used[inst.id] === 0 || inst.type.kind !== "vector") return;
    const masks = operandMasks(inst, used[inst.id]!);
    inst.args = inst.args.map((arg, index) => (masks[index] === 0 ? fn.zero(arg.type) : arg));
  });
  removeDeadCode(fn);
  return used;
}

/** Which components of each operand it takes to compute the components in `mask`. */
function operandMasks(inst: Inst, mask: number): number[] {
  const { args } = inst;
  if (inst.op === op.extract && args[0]!.type.kind === "vector") return [1 << op.extract.of(inst)[0]!];
  if (inst.type.kind !== "vector") return args.map(everything);
  if (inst.op === op.construct) return deal(args, mask);
  if (inst.op === op.swizzle) {
    const picks = op.swizzle.of(inst).filter((from, at) => (mask >> at) & 1 && from < 32);
    return deal(
      args,
      picks.reduce((all, from) => all | (1 << from), 0),
    );
  }
  if (inst.op === op.insert) {
    const bit = 1 << op.insert.of(inst)[0]!;
    return [mask & bit ? 1 : 0, mask & ~bit];
  }
  const componentwise = inst.op === op.phi || inst.op.scalar !== undefined || inst.op === op.vectorTimesScalar;
  const followsResult = (arg: Inst): boolean => componentwise && widthOf(arg) === widthOf(inst);
  return args.map((arg) => (followsResult(arg) ? mask : everything(arg)));
}

/** Splits a mask over the components of all the operands in a row. */
function deal(args: readonly Inst[], mask: number): number[] {
  let rest = mask;
  return args.map((arg) => {
    const own = rest & everything(arg);
    rest >>>= widthOf(arg);
    return own;
  });
}
