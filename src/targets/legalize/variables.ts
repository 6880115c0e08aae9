/**
 * Moves an invocation's own variables into its function, and small ones on into SSA values. There the later passes
 * can change their types, and a target's analysis of uniformity can follow them.
 *
 *   private v: vec2;  store v.y, a;  b = load v      →      b = construct(old.x, a)
 */
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst, Variable } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { pathOf } from "../../ir/pointers.js";
import { rewrite } from "../../ir/rewrite.js";
import { isScalar, memberType, partCount, pointeeOf, pointerType, type Type } from "../../ir/types.js";
import { removeDeadCode } from "../../opt/simplify/dead-code.js";
import { constructSsa } from "../../opt/ssa.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import { withPart } from "./composites.js";
import { type ConstantOptions, constantValue } from "./constants.js";
import { forEachAccess } from "./pointers.js";
import { replaceLeaves } from "./values.js";

/** The most scalars in a variable that becomes a value: a 4×4 matrix. */
const MAX_SCALARS = 16;

export interface VariableOptions extends ConstantOptions {
  /** Whether a global variable moves. */
  isOwn(variable: Global, isWritten: boolean): boolean;
}

export function localizeVariables(fn: Func, options: VariableOptions): void {
  const written = new Set<Global | undefined>();
  forEachAccess(fn, (access, { global }) => access.op !== op.load && written.add(global));
  replaceLeaves(fn, (leaf, b) => {
    const global = leaf.op === op.global ? op.global.of(leaf) : undefined;
    return global?.kind === "variable" && options.isOwn(global, written.has(global))
      ? localFor(b, global, options)
      : leaf;
  });
  rewrite(fn, storeFirstValue);
  promote(fn);
}

function localFor(b: Builder, global: Global, options: ConstantOptions): Inst {
  const first = global.initializer === null ? [] : [constantValue(b, global.initializer, options)];
  const local = b.emit(op.local, pointerType(StorageClass.Function, pointeeOf(global)), first, [StorageClass.Function]);
  local.decorated = { name: global.name, decorations: [] };
  return local;
}

function storeFirstValue(inst: Inst, b: Builder): Inst | undefined {
  if (inst.op === op.accessChain && pathOf(inst).global === undefined) {
    inst.type = pointerType(StorageClass.Function, pointeeOf(inst));
  }
  if (inst.op !== op.local || inst.args.length === 0) return undefined;
  const local = b.emit(op.local, inst.type, [], op.local.of(inst));
  local.decorated = inst.decorated;
  b.store(local, inst.args[0]!);
  return local;
}

function scalarCount(type: Type): number {
  if (isScalar(type)) return 1;
  if (type.kind === "struct") return type.members.reduce((sum, member) => sum + scalarCount(member.type), 0);
  return "element" in type ? partCount(type) * scalarCount(type.element) : 1;
}

function isFixedPath(type: Type, indexes: readonly Inst[]): boolean {
  let part = type;
  for (const index of indexes) {
    if (index.op !== op.constant || Number(index.data) >= partCount(part)) return false;
    part = memberType(part, Number(index.data))!;
  }
  return true;
}

function promote(fn: Func): void {
  const locals = new Set<Inst>();
  fn.forEachInst((inst) => inst.op === op.local && scalarCount(pointeeOf(inst)) <= MAX_SCALARS && locals.add(inst));
  forEachAccess(fn, (_, { root, indexes }) => isFixedPath(pointeeOf(root), indexes) || locals.delete(root));
  const variables = new Map<Inst, Variable>();
  for (const local of locals) variables.set(local, fn.addVariable(pointeeOf(local), local.decorated?.name ?? ""));

  rewrite(fn, (inst, b) => {
    if (inst.op !== op.load && inst.op !== op.store) return undefined;
    const { root, indexes } = pathOf(inst.args[0]!);
    const variable = variables.get(root);
    if (variable === undefined) return undefined;
    const path = indexes.map((index) => Number(index.data));
    if (inst.op === op.load) return path.reduce((part, index) => b.extract(part, index), b.getVar(variable));
    const value = path.length === 0 ? inst.args[1]! : withPart(b, b.getVar(variable), path, inst.args[1]!);
    // glslang passes every argument through a variable of this name.
    if (path.length === 0 && value.block !== null && root.decorated?.name !== "param")
      value.decorated ??= root.decorated;
    b.setVar(variable, value);
    return null;
  });
  constructSsa(fn);
  removeDeadCode(fn);
  for (const { phis } of fn.blocks) {
    for (const phi of phis) phi.decorated ??= phi.args.find((arg) => arg.decorated?.name)?.decorated ?? null;
  }
}
