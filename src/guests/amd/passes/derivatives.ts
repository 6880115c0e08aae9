/**
 * Finds the derivatives that RDNA2 compilers spell as a difference between lanes of a quad.
 *
 *   permute(x, [1, 1, 3, 3]) - permute(x, [0, 0, 2, 2])   →   derivative(x, FineX)
 *
 * They then cross no lanes as far as later passes are concerned, and need no subgroup on the host.
 */
import type { Func } from "../../../ir/func.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { Derivative } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { F32 } from "../../../ir/types.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";

/** By the lanes that are read, then those that are subtracted. */
const PATTERNS = new Map<string, number>([
  ["1111 0000", Derivative.CoarseX],
  ["2222 0000", Derivative.CoarseY],
  ["1133 0022", Derivative.FineX],
  ["2323 0101", Derivative.FineY],
]);

export function recognizeDerivatives(fn: Func): void {
  let active: Inst | undefined;
  rewrite(fn, (inst, b) => {
    if (inst.op === op.mask) active = inst.args[0];
    if (inst.op !== op.fsub || inst.type !== F32) return undefined;
    const [first, second] = inst.args.map((arg) => quadRead(arg, active));
    if (!first || first.value !== second?.value) return undefined;
    const forward = PATTERNS.get(`${first.lanes} ${second.lanes}`);
    const kind = forward ?? PATTERNS.get(`${second.lanes} ${first.lanes}`);
    if (kind === undefined) return undefined;
    const derivative = b.emit(op.derivative, F32, [b.bitcast(F32, first.value)], kind);
    return forward === undefined ? b.op(op.fneg, derivative) : derivative;
  });
  removeDeadCode(fn);
}

/** A compiler takes derivatives only with whole quads at work, so what a lane that is off would offer is left out. */
function quadRead(operand: Inst, active: Inst | undefined): { value: Inst; lanes: string } | undefined {
  const word = operand.op === op.bitcast ? operand.args[0]! : operand;
  const [sourceIsOn, read] = word.args;
  const permute =
    word.op === op.select && sourceIsOn!.op === op.permute && sourceIsOn!.args[0] === active ? read! : word;
  if (permute.op !== op.permute) return undefined;
  const sources = op.permute.of(permute);
  if (!sources.every((source, lane) => source === (lane & ~3) + sources[lane & 3]! && sources[lane & 3]! < 4)) {
    return undefined;
  }
  const offered = permute.args[0]!;
  const isGuarded = offered.op === op.masked || (offered.op === op.select && hasBits(offered.args[2]!, 0));
  return {
    value: isGuarded && offered.args[0] === active ? offered.args[1]! : offered,
    lanes: sources.slice(0, 4).join(""),
  };
}
