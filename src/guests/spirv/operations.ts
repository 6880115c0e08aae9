/** Chooses the row for an instruction in a block: its own where it fits, and else an opaque one. */

import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import type { Global, Operand } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rowOfGlsl, rowOfOpcode } from "../../ir/spirv-rows.js";
import { scalarOf, type Type, VOID } from "../../ir/types.js";
import { SpvOp } from "../../spirv-binary/enums.js";
import { classOf } from "../../spirv-binary/grammar.js";
import { decodeString } from "../../spirv-binary/words.js";

const PURE_CLASSES = new Set(["Arithmetic", "Bit", "Composite", "Conversion", "Relational_and_Logical"]);

const POINTER_ARITHMETIC: ReadonlySet<number> = new Set([
  SpvOp.AccessChain,
  SpvOp.InBoundsAccessChain,
  SpvOp.PtrAccessChain,
  SpvOp.InBoundsPtrAccessChain,
  SpvOp.UntypedAccessChainKHR,
  SpvOp.UntypedInBoundsAccessChainKHR,
  SpvOp.UntypedPtrAccessChainKHR,
  SpvOp.UntypedInBoundsPtrAccessChainKHR,
  SpvOp.CopyObject,
]);

const MATHEMATICAL_SETS = new Set(["GLSL.std.450", "OpenCL.std", "SPV_AMD_shader_trinary_minmax"]);

const setNames = new WeakMap<Global, string>();

function setName(set: Global): string {
  if (!setNames.has(set)) setNames.set(set, decodeString(set.operands as number[], 0));
  return setNames.get(set)!;
}

/** Sets the opcode and data of `inst`, whose `args` stand where `operands` has null. */
export function chooseOperation(fn: Func, inst: Inst, opcode: number, operands: (Operand | null)[]): void {
  const isExtended = opcode === SpvOp.ExtInst || opcode === SpvOp.ExtInstWithForwardRefsKHR;
  const set = isExtended ? setName(operands[0] as Global) : undefined;
  const row = set === "GLSL.std.450" ? rowOfGlsl(operands[1] as number) : rowOfOpcode(opcode);
  const literals = row && typesFit(row, inst) ? literalsOf(row, isExtended ? operands.slice(2) : operands) : undefined;
  if (literals === undefined) {
    fn.changeOp(inst, set === undefined ? opaqueRow(opcode, inst) : extendedRow(set, inst));
    inst.data = { opcode, operands };
  } else {
    fn.changeOp(inst, row!);
    inst.data = literals.length > 0 ? literals : null;
  }
}

const isOpaqueType = (type: Type): boolean => type.kind === "opaque";

function typesFit(row: Op, { args, type }: Inst): boolean {
  if (row.result === "same" && type !== args[0]?.type && scalarOf(type).kind !== "int") return false;
  const computes = row.scalar !== undefined || row.evaluate !== undefined;
  if (computes && (isOpaqueType(type) || args.some((arg) => isOpaqueType(arg.type)))) return false;
  return row.operands.every((kind, index) => {
    if (kind === "...") return true;
    const arg = args[index];
    return arg !== undefined && (kind === "any" || scalarOf(arg.type).kind === kind);
  });
}

/** A row has its literal words in one run. Undefined where the operands are arranged in any other way. */
function literalsOf(row: Op, operands: readonly (Operand | null)[]): number[] | undefined {
  const literals: number[] = [];
  let values = 0;
  for (const operand of operands) {
    if (operand === null) {
      if (values++ < row.literalsAfter && literals.length > 0) return undefined;
    } else if (typeof operand === "number" && values <= row.literalsAfter) {
      literals.push(operand);
    } else {
      return undefined;
    }
  }
  return literals;
}

function opaqueRow(opcode: number, { args, type }: Inst): Op {
  if (POINTER_ARITHMETIC.has(opcode)) return op.opaquePure;
  // The parts of a cooperative matrix, for one, lie in several invocations.
  if (isOpaqueType(type) || args.some((arg) => isOpaqueType(arg.type))) return op.opaque;
  const section = classOf(opcode)!;
  if (PURE_CLASSES.has(section)) return op.opaquePure;
  return section === "Memory" || section === "Atomic" ? op.opaqueAccess : op.opaque;
}

function extendedRow(set: string, { args, type }: Inst): Op {
  if (/^(NonSemantic\.Shader\.|OpenCL\.)?DebugInfo/.test(set)) return op.debug;
  if (set.startsWith("NonSemantic.")) return op.opaqueAccess;
  if (!MATHEMATICAL_SETS.has(set)) return op.opaque;
  const isPure = type !== VOID && args.every((arg) => arg.type.kind !== "pointer" && !isOpaqueType(arg.type));
  return isPure ? op.opaquePure : op.opaqueAccess;
}
