/**
 * Turns the constants that a target cannot declare into instructions. A scalar specialisation constant may stay, and
 * what follows from it is computed. One that sizes an array is fixed at its default instead, and a
 * pipeline that tries to set it fails.
 *
 *   @n = spec 4;  @m = specOp iadd @n, 1;  use @m      →      @n = spec 4;  m = iadd n, 1;  use m
 */
import type { Value } from "../../ir/bits.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue, type EntryPoint, Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { specOperation } from "../../ir/spirv-rows.js";
import { isScalar, type ScalarType, type Type } from "../../ir/types.js";
import { BuiltIn, Decoration, ExecutionMode, SpvOp } from "../../spirv-binary/enums.js";
import { opcodeName } from "../../spirv-binary/grammar.js";
import type { Refuse } from "./refusal.js";
import { fromParts, replaceLeaves } from "./values.js";

export interface ConstantOptions {
  /** Whether a specialisation constant or a constant composite stays as it is. */
  keeps(constant: Global): boolean;
  refuse: Refuse;
}

export function expandConstants(fn: Func, options: ConstantOptions): void {
  replaceLeaves(fn, (leaf, b) => {
    const isConstant = leaf.op === op.global && op.global.of(leaf).kind !== "variable";
    return isConstant ? constantValue(b, op.global.of(leaf), options) : leaf;
  });
}

/** The specialisation constants that a pipeline may still set. */
export function settableConstants(module: Module): Global[] {
  const fixed = sizingConstants(module);
  const hasId = ({ decorations }: Global): boolean => annotationValue(decorations, Decoration.SpecId) !== undefined;
  return module.globals.filter((global) => hasId(global) && isScalar(global.type) && !fixed.has(global));
}

/** Each size of the workgroup: a number, or the constant that gives it. */
export function workgroupSize(module: Module, entry: EntryPoint): (number | Global)[] {
  const isSize = ({ decorations }: Global): boolean =>
    annotationValue(decorations, Decoration.BuiltIn) === BuiltIn.WorkgroupSize;
  const builtIn = module.globals.find(isSize);
  if (builtIn?.kind === "constant") return builtIn.value as number[];
  const mode = entry.modes.find(({ kind }) => kind === ExecutionMode.LocalSize || kind === ExecutionMode.LocalSizeId);
  return [...(builtIn?.operands ?? mode?.operands ?? [])] as (number | Global)[];
}

/** The constants that an array's length, or the workgroup's size by way of an operation, depends on. */
function sizingConstants(module: Module): Set<Global> {
  const sizing = new Set<Global>();
  for (const type of module.source?.types ?? []) {
    if (type.kind === "array" && type.count instanceof Global) sizing.add(type.count);
  }
  for (const size of module.entryPoints.flatMap((entry) => workgroupSize(module, entry))) {
    if (size instanceof Global && size.opcode === SpvOp.SpecConstantOp) sizing.add(size);
  }
  for (const { operands } of sizing) {
    for (const operand of operands) if (operand instanceof Global) sizing.add(operand);
  }
  return sizing;
}

export function constantValue(b: Builder, global: Global, options: ConstantOptions): Inst {
  const { type, value, opcode } = global;
  if (options.keeps(global)) return b.fn.global(global);
  const operation = specOperation(global);
  if (operation !== undefined) {
    const args = operation.args.map((arg) => constantValue(b, arg, options));
    return b.emit(operation.row, type, args, operation.literals);
  }
  if (value !== null) return built(b, type, value);
  if (opcode === SpvOp.ConstantNull || opcode === SpvOp.Undef) return b.fn.zero(type);
  if (opcode !== SpvOp.ConstantComposite) throw options.refuse(`counterpart of this ${opcodeName(opcode)}`);
  const parts = global.operands.map((part) => constantValue(b, part as Global, options));
  return b.construct(type, parts);
}

function built(b: Builder, type: Type, value: Value): Inst {
  if (typeof value !== "object") return b.fn.constant(type as ScalarType, value);
  return fromParts(b, type, (index, part) => built(b, part, value[index]!));
}
