/**
 * Gives each integer operand the type that WGSL wants. In the IR the operation says whether it is signed; in WGSL the
 * operands' type does, and both must have the same. A result takes whichever type falls out.
 *
 *   c: u32 = sdiv a, b;  store p, c      →      c: i32 = sdiv i32(a), i32(b);  store p, u32(c)
 */
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { memberType, pointeeOf, scalarOf, type Type } from "../../../ir/types.js";
import { integersLike } from "../../legalize/values.js";
import { isCount, SIGNED_OPERATIONS, UNSIGNED_OPERATIONS } from "../../operands.js";
import { type Builtin, isBuiltinCall } from "../module.js";

const isInteger = (type: Type): boolean => scalarOf(type).kind === "int";

export function matchSignedness(fn: Func): void {
  rewrite(fn, (inst, b) => {
    if (inst.op === op.bitcast) return b.bitcast(inst.type, inst.args[0]!);
    inst.args = inst.args.map((arg, index) => (isInteger(arg.type) ? cast(b, arg, wantsSigned(inst, index)) : arg));
    if (isInteger(inst.type)) inst.type = integersLike(inst.type, givesSigned(inst));
    return undefined;
  });
  const b = new Builder(fn);
  for (const block of fn.blocks) {
    for (const phi of block.phis.filter(({ type }) => isInteger(type))) {
      for (const [index, from] of block.predecessors.entries()) {
        b.block = from;
        phi.args[index] = cast(b, phi.args[index]!, isSigned(phi.type));
      }
    }
    const terminator = block.terminator!;
    b.block = block;
    if (terminator.op === op.switch) terminator.args = [cast(b, terminator.args[0]!, false)];
  }
}

const isSigned = (type: Type): boolean => scalarOf(type).signed;

function cast(b: Builder, value: Inst, signed: boolean | undefined): Inst {
  return signed === undefined ? value : b.bitcast(integersLike(value.type, signed), value);
}

/** Undefined where either will do. */
function wantsSigned(inst: Inst, index: number): boolean | undefined {
  const { op: row, type, args } = inst;
  if (isBuiltinCall(inst)) return isSigned((inst.data as Builtin).operands[index]!);
  if (row === op.store) return isSigned(pointeeOf(args[0]!));
  if (row === op.construct) return isSigned(memberType(type, type.kind === "vector" ? 0 : index)!);
  if (row === op.accessChain || row === op.extract || row === op.extractDynamic || row === op.swizzle) return undefined;
  if (row === op.ldexp) return true;
  if (isCount(inst, index) || UNSIGNED_OPERATIONS.has(row) || row.name.startsWith("unpack")) return false;
  if (SIGNED_OPERATIONS.has(row)) return true;
  const values = args.filter((arg, at) => isInteger(arg.type) && !isCount(inst, at));
  return isSigned((values.find((arg) => arg.op !== op.constant) ?? values[0]!).type);
}

function givesSigned(inst: Inst): boolean {
  const { op: row, type, args } = inst;
  if (isBuiltinCall(inst) || row === op.load || row === op.construct) return isSigned(type);
  if (row === op.extract) return isSigned(memberType(args[0]!.type, op.extract.of(inst)[0]!)!);
  const source = args[row === op.select ? 1 : 0]!.type;
  return isInteger(source) ? isSigned(source) : row === op.ftos;
}
