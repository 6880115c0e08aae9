/** Leaves, variables, calls and terminators. */
import { SpvOp } from "../../spirv-binary/enums.js";
import type { Scalar } from "../bits.js";
import type { Func } from "../func.js";
import type { Inst, Variable } from "../inst.js";
import type { Global, Operand } from "../module.js";
import { Effect, family, type Literals, type Op, row } from "../op.js";

/** A switch goes to `successors[targets[i]]` where its selector is `values[i]`, and else to `successors[0]`. */
export interface SwitchCases {
  readonly values: readonly Scalar[];
  readonly targets: readonly number[];
}

/** A SPIR-V instruction that we do not model. Each null among its operands stands for the next of `Inst.args`. */
export interface OpaqueInstruction {
  readonly opcode: number;
  readonly operands: readonly (Operand | null)[];
}

const UNKNOWN = Effect.Reads | Effect.Writes | Effect.Convergent | Effect.Varies;

export const coreOps = family({
  // Leaves lie in no block. `Func` makes them.
  constant: row<Scalar>({ type: "-> given" }),
  undef: row({ type: "-> given" }),
  zero: row({ type: "-> given" }),
  global: row<Global>({ type: "-> given" }),
  parameter: row<number>({ type: "-> given", effects: Effect.Varies }),

  phi: row({ type: "... -> given", spirv: SpvOp.Phi }),
  copy: row({ type: "any -> same", spirv: SpvOp.CopyObject, evaluate: (args) => args[0]! }),
  getVar: row<Variable>({ type: "-> given", effects: Effect.Reads | Effect.Varies }),
  setVar: row<Variable>({ type: "any -> void", effects: Effect.Pinned }),
  call: row<Func>({ type: "... -> given", effects: UNKNOWN }),
  opaque: row<OpaqueInstruction>({ type: "... -> given", effects: UNKNOWN }),
  /** One that is known to be a function of its operands. */
  opaquePure: row<OpaqueInstruction>({ type: "... -> given" }),
  /** One that may touch memory, but does not depend on other invocations. */
  opaqueAccess: row<OpaqueInstruction>({ type: "... -> given", effects: UNKNOWN & ~Effect.Convergent }),
  /** Debug information, which has no meaning. */
  debug: row<OpaqueInstruction>({ type: "... -> given", effects: Effect.Pinned }),
  demote: row({ type: "-> void", effects: Effect.Writes, spirv: SpvOp.DemoteToHelperInvocation }),
  emitVertex: row({ type: "-> void", effects: Effect.Reads | Effect.Writes, spirv: SpvOp.EmitVertex }),
  endPrimitive: row({ type: "-> void", effects: Effect.Writes, spirv: SpvOp.EndPrimitive }),
  emitStreamVertex: row({ type: "int -> void", effects: Effect.Reads | Effect.Writes, spirv: SpvOp.EmitStreamVertex }),
  endStreamPrimitive: row({ type: "int -> void", effects: Effect.Writes, spirv: SpvOp.EndStreamPrimitive }),

  // Terminators.
  jump: row({ type: "-> void", effects: Effect.Pinned }),
  /** Its data is the branch weights, where SPIR-V input has them. */
  branch: row<Literals>({ type: "bool -> void", effects: Effect.Pinned }),
  switch: row<SwitchCases>({ type: "int -> void", effects: Effect.Pinned }),
  return: row({ type: "-> void", effects: Effect.Pinned, spirv: SpvOp.Return }),
  returnValue: row({ type: "any -> void", effects: Effect.Pinned, spirv: SpvOp.ReturnValue }),
  kill: row({ type: "-> void", effects: Effect.Writes, spirv: SpvOp.Kill }),
  terminateInvocation: row({ type: "-> void", effects: Effect.Writes, spirv: SpvOp.TerminateInvocation }),
  unreachable: row({ type: "-> void", effects: Effect.Pinned, spirv: SpvOp.Unreachable }),
  /** Any other terminator with no successor, such as OpIgnoreIntersectionKHR. */
  opaqueExit: row<OpaqueInstruction>({ type: "... -> void", effects: UNKNOWN }),
});

/** Whether its instructions lie in no block. */
export function isLeaf({ index }: Op): boolean {
  return index >= coreOps.constant.index && index <= coreOps.parameter.index;
}

export function isTerminator({ index }: Op): boolean {
  return index >= coreOps.jump.index && index <= coreOps.opaqueExit.index;
}

/** Whether its data is an `OpaqueInstruction`. */
export function isOpaque({ op }: Inst): boolean {
  return (op.index >= coreOps.opaque.index && op.index <= coreOps.debug.index) || op === coreOps.opaqueExit;
}

/** The SPIR-V opcode of an instruction that the IR does not model. */
export function opaqueOpcode(inst: Inst): number | undefined {
  return isOpaque(inst) ? coreOps.opaque.of(inst).opcode : undefined;
}
