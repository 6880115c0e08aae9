/**
 * Removes the division by w that the hardware's interpolation needs undone. The host's has already undone it.
 *
 * NVIDIA's compiler writes the product inside IPA, or as an FMUL.RZ after it.
 *
 *   (input × fragCoord.w) × (1 / fragCoord.w)   →   input
 */
import { f32ToBits } from "../../../ir/bits.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { annotationValue } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { BuiltIn, Decoration } from "../../../spirv-binary/enums.js";
import { roundedArithmetic } from "../lift/rounding.js";
import { maxwellOp } from "../ops.js";

const ONE = f32ToBits(1);

function isInverseW(value: Inst): boolean {
  const pointer = value.op === op.load ? value.args[0]! : undefined;
  if (pointer?.op !== op.accessChain || pointer.args[0]!.op !== op.global || pointer.args[1]!.data !== 3) return false;
  return annotationValue(op.global.of(pointer.args[0]!).decorations, Decoration.BuiltIn) === BuiltIn.FragCoord;
}

function cancelled(divided: Inst, multiplier: Inst): Inst | undefined {
  if (divided.op !== op.fmul || multiplier.op !== op.fdiv) return undefined;
  const [numerator, inverseW] = multiplier.args as [Inst, Inst];
  if (numerator.op !== op.constant || numerator.data !== ONE || !isInverseW(inverseW)) return undefined;
  const at = divided.args.indexOf(inverseW);
  return at < 0 ? undefined : divided.args[1 - at];
}

export function cancelPerspective(fn: Func): void {
  const inputOf = ({ args }: Inst): Inst | undefined => cancelled(args[0]!, args[1]!) ?? cancelled(args[1]!, args[0]!);
  if (fn.mayHave(op.fdiv)) rewriteOps(fn, op.fmul, inputOf);
  rewriteOps(
    fn,
    maxwellOp.mulTowardZero,
    (inst, b) => inputOf(inst) ?? roundedArithmetic(b, "RZ", inst.args[0]!, inst.args[1]!, undefined),
  );
}
