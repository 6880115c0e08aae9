/** One walk over what an entry point reaches, for the instructions and variables that Vulkan has rules about. */

import type { Inst } from "../../../ir/inst.js";
import type { EntryPoint, Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { isOpaque, type OpaqueInstruction } from "../../../ir/ops/core.js";
import { op } from "../../../ir/ops/index.js";
import type { PointerType } from "../../../ir/types.js";
import { SpvOp, StorageClass } from "../../../spirv-binary/enums.js";

export interface EntryUse {
  entry: EntryPoint;
  variables: Set<Global>;
  ops: Set<Op>;
  atomics: Inst[];
  imageAccesses: Inst[];
  subgroupOperations: Inst[];
  /** It writes memory through a device address. */
  writesAddresses: boolean;
}

const FLOAT_ATOMICS: readonly number[] = [SpvOp.AtomicFAddEXT, SpvOp.AtomicFMinEXT, SpvOp.AtomicFMaxEXT];

export function opcodeOf(inst: Inst): number {
  return isOpaque(inst) ? (inst.data as OpaqueInstruction).opcode : inst.op.spirv;
}

export function surveyEntry(entry: EntryPoint): EntryUse {
  const use: EntryUse = {
    entry,
    variables: new Set(entry.interface.filter(isStageVariable)),
    ops: new Set(),
    atomics: [],
    imageAccesses: [],
    subgroupOperations: [],
    writesAddresses: false,
  };
  const reached = new Set([entry.func]);
  for (const fn of reached) {
    fn.forEachInst((inst) => {
      if (inst.op === op.call) reached.add(op.call.of(inst));
      note(use, inst);
    });
  }
  return use;
}

function isStageVariable({ type }: Global): boolean {
  return type.kind === "pointer" && (type.storage === StorageClass.Input || type.storage === StorageClass.Output);
}

function note(use: EntryUse, inst: Inst): void {
  const { args } = inst;
  for (let i = 0; i < args.length; i++) {
    if (args[i]!.op === op.global && op.global.of(args[i]!).kind === "variable")
      use.variables.add(op.global.of(args[i]!));
  }
  use.ops.add(inst.op);
  const opcode = opcodeOf(inst);
  const isAtomic = (opcode >= SpvOp.AtomicLoad && opcode <= SpvOp.AtomicXor) || FLOAT_ATOMICS.includes(opcode);
  if (isAtomic) use.atomics.push(inst);
  else if (opcode >= SpvOp.ImageSampleImplicitLod && opcode <= SpvOp.ImageWrite) use.imageAccesses.push(inst);
  else if (opcode >= SpvOp.GroupNonUniformElect && opcode <= SpvOp.GroupNonUniformQuadSwap) {
    use.subgroupOperations.push(inst);
  }
  if ((isAtomic && opcode !== SpvOp.AtomicLoad) || opcode === SpvOp.Store) {
    use.writesAddresses ||= (args[0]!.type as PointerType).storage === StorageClass.PhysicalStorageBuffer;
  }
}
