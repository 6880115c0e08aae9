/** The instructions and variables that Vulkan has rules about, noted as each function is emitted. */

import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import type { EntryPoint, Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { isOpaque, type OpaqueInstruction } from "../../../ir/ops/core.js";
import type { PointerType } from "../../../ir/types.js";
import { SpvOp, StorageClass } from "../../../spirv-binary/enums.js";

const FLOAT_ATOMICS: readonly number[] = [SpvOp.AtomicFAddEXT, SpvOp.AtomicFMinEXT, SpvOp.AtomicFMaxEXT];

export function opcodeOf(inst: Inst): number {
  return isOpaque(inst) ? (inst.data as OpaqueInstruction).opcode : inst.op.spirv;
}

/** What some code refers to and does. */
export class Survey {
  variables: Global[] = [];
  readonly callees: Func[] = [];
  readonly ops: Op[] = [];
  readonly atomics: Inst[] = [];
  readonly imageAccesses: Inst[] = [];
  readonly subgroupOperations: Inst[] = [];
  /** It writes memory through a device address. */
  writesAddresses = false;

  /** False where no instruction with this opcode can be of interest. */
  note(inst: Inst): boolean {
    const opcode = opcodeOf(inst);
    const isAtomic = (opcode >= SpvOp.AtomicLoad && opcode <= SpvOp.AtomicXor) || FLOAT_ATOMICS.includes(opcode);
    if (isAtomic) this.atomics.push(inst);
    else if (opcode >= SpvOp.ImageSampleImplicitLod && opcode <= SpvOp.ImageWrite) this.imageAccesses.push(inst);
    else if (opcode >= SpvOp.GroupNonUniformElect && opcode <= SpvOp.GroupNonUniformQuadSwap) {
      this.subgroupOperations.push(inst);
    } else if (opcode !== SpvOp.Store) return isOpaque(inst);
    if ((isAtomic && opcode !== SpvOp.AtomicLoad) || opcode === SpvOp.Store) {
      this.writesAddresses ||= (inst.args[0]!.type as PointerType).storage === StorageClass.PhysicalStorageBuffer;
    }
    return true;
  }

  include(other: Survey): void {
    for (const list of ["variables", "ops", "atomics", "imageAccesses", "subgroupOperations"] as const) {
      for (const item of other[list]) (this[list] as unknown[]).push(item);
    }
    this.writesAddresses ||= other.writesAddresses;
  }
}

export interface EntryUse {
  entry: EntryPoint;
  /** Of all that it reaches, with the inputs and outputs that it lists. */
  survey: Survey;
}

export function useOf(entry: EntryPoint, surveys: ReadonlyMap<Func, Survey>): EntryUse {
  const own = surveys.get(entry.func)!;
  if (own.callees.length === 0 && entry.interface.length === 0) return { entry, survey: own };
  const survey = new Survey();
  survey.variables = entry.interface.filter(isStageVariable);
  const reached = new Set([entry.func]);
  for (const fn of reached) {
    survey.include(surveys.get(fn)!);
    for (const callee of surveys.get(fn)!.callees) reached.add(callee);
  }
  survey.variables = [...new Set(survey.variables)];
  return { entry, survey };
}

export function isStageVariable({ type }: Global): boolean {
  return type.kind === "pointer" && (type.storage === StorageClass.Input || type.storage === StorageClass.Output);
}
