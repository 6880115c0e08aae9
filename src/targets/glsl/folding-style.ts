/** What GLSL may write inside another expression. */
import { Uses } from "../../analysis/uses.js";
import type { Func } from "../../ir/func.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import { annotationValue } from "../../ir/module.js";
import { Effect, type Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { pathOf, storageOf } from "../../ir/pointers.js";
import { pointeeOf, scalarOf } from "../../ir/types.js";
import { BuiltIn, Decoration, StorageClass } from "../../spirv-binary/enums.js";
import { classOf, isContractible } from "../../spirv-binary/grammar.js";
import { type FoldingStyle, mayMove } from "../text/folding.js";
import { builtInOf } from "./built-ins.js";
import { literalParts } from "./operands.js";
import { glslOp } from "./ops.js";

const PLACES = new Set<Op>([
  op.accessChain,
  op.extract,
  op.sampledImage,
  op.imageOf,
  op.texelPointer,
  glslOp.pick,
  glslOp.splat,
]);
/** These may skip an operand. */
const LAZY = new Set<Op>([op.select, op.and, op.or]);
const isLazy = (inst: Inst): boolean => LAZY.has(inst.op);
/** glslang would branch between the `sampler2D(...)` and its use, which SPIR-V forbids. */
const combinesSampler = ({ args }: Inst): boolean => args[0]?.op === op.sampledImage;
const MAX_OPERATIONS = 8;

/** Whether nothing can change what a pointer leads to while the shader runs. */
export function isConstantMemory(pointer: Inst): boolean {
  const { global } = pathOf(pointer);
  const storage = storageOf(pointer);
  if (storage === StorageClass.UniformConstant || storage === StorageClass.PushConstant) return true;
  if (!global) return false;
  if (storage === StorageClass.Input) return builtInOf(global) !== BuiltIn.HelperInvocation;
  const block = pointeeOf(global);
  const has = (decorations: typeof global.decorations, kind: number): boolean =>
    annotationValue(decorations, kind) !== undefined;
  if (block.kind !== "struct" || has(global.decorations, Decoration.Coherent)) return false;
  if (storage === StorageClass.Uniform && has(block.decorations, Decoration.Block)) return true;
  return (
    storage === StorageClass.StorageBuffer &&
    has(global.decorations, Decoration.Restrict) &&
    has(global.decorations, Decoration.NonWritable)
  );
}

export function isPlace(inst: Inst): boolean {
  if (PLACES.has(inst.op)) return true;
  if (inst.op === op.construct) return literalParts(inst) !== undefined;
  if (inst.op !== op.load || !isConstantMemory(inst.args[0]!)) return false;
  const pointer = inst.args[0]!;
  const isSimple = (index: Inst): boolean =>
    index.op === op.constant || (index.op === op.load && index.args[0]!.op === op.global);
  return storageOf(pointer) === StorageClass.UniformConstant || pathOf(pointer).indexes.every(isSimple);
}

function roundsPrecisely({ op: row, flags }: Inst): boolean {
  return (flags & InstFlag.Precise) !== 0 && row !== op.fneg && (isContractible(row.spirv) || row === op.fma);
}

/**
 * Only a declaration can be `precise`, so such arithmetic must end in one. This leaves the flag on just the values whose
 * expressions may hold some, and gives those that no float takes in.
 */
function preciseDeclarations(fn: Func, userOf: (inst: Inst) => Inst | undefined): Set<Inst> {
  const all = fn.allInsts();
  for (const inst of all)
    if (!roundsPrecisely(inst) || scalarOf(inst.type).kind !== "float") inst.flags &= ~InstFlag.Precise;
  const declared = new Set<Inst>();
  for (const inst of all) {
    if (!(inst.flags & InstFlag.Precise) || inst.op === op.phi) continue;
    const user = userOf(inst);
    const isTakenIn =
      user &&
      scalarOf(user.type).kind === "float" &&
      !(user.op.effects & Effect.Writes) &&
      (!isPlace(user) || userOf(user));
    if (isTakenIn) user.flags |= InstFlag.Precise;
    else declared.add(inst);
  }
  return declared;
}

export function foldingStyle(fn: Func): FoldingStyle {
  const uses = new Uses(fn);
  const userOf = (inst: Inst): Inst | undefined => (uses.count(inst) === 1 ? uses.of(inst)[0] : undefined);
  const declared = preciseDeclarations(fn, userOf);
  const mayBeInside = (inst: Inst, isHolder: (user: Inst) => boolean): boolean => {
    let user = userOf(inst);
    for (let steps = 0; user && steps < 4 * MAX_OPERATIONS; steps++, user = userOf(user)) {
      if (isHolder(user)) return true;
      if (user.op === op.phi || user.block !== inst.block) return false;
    }
    return user !== undefined;
  };
  return {
    maxOperations: MAX_OPERATIONS,
    weight: ({ op: row, args }) =>
      classOf(row.spirv) === "Image" ? 4 : row === op.fneg || row === op.load ? 0 : Math.max(args.length - 1, 1),
    takesAnySize: ({ op: row }) => row === op.store || row === glslOp.storePicked || row === op.returnValue,
    isPlace: (inst) => isPlace(inst) && !declared.has(inst),
    mayMove: (inst) =>
      mayMove(inst) &&
      !declared.has(inst) &&
      !(inst.op.effects & Effect.Convergent && mayBeInside(inst, isLazy)) &&
      !(isLazy(inst) && mayBeInside(inst, combinesSampler)),
  };
}
