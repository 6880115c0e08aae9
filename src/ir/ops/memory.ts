/** Memory through SPIR-V's pointers. Operands are SPIR-V's, in its order, scopes and semantics included. */
import { SpvOp } from "../../spirv-binary/enums.js";
import { Effect, family, type Literals, type OpRow, row } from "../op.js";

const ACCESS = Effect.Reads | Effect.Writes;

/** Pointer, scope, semantics, then the values. */
function atomic(spirv: number): OpRow {
  return { type: "pointer int int ... -> given", spirv, effects: ACCESS | Effect.Varies };
}

export const memoryOps = family({
  /** A variable of the function, in its entry block, with an optional first value. Its data is the storage class. */
  local: row<Literals>({
    type: "... -> given",
    spirv: SpvOp.Variable,
    effects: Effect.Unique | Effect.Varies,
    literalsAfter: 0,
  }),
  accessChain: row({ type: "pointer ... -> given", spirv: SpvOp.AccessChain }),
  inBoundsAccessChain: row({ type: "pointer ... -> given", spirv: SpvOp.InBoundsAccessChain }),
  // The data of a load or store is its memory operands, if any.
  load: row<Literals>({ type: "pointer ... -> given", spirv: SpvOp.Load, effects: Effect.Reads, literalsAfter: 1 }),
  store: row<Literals>({
    type: "pointer any ... -> void",
    spirv: SpvOp.Store,
    effects: Effect.Writes,
    literalsAfter: 2,
  }),
  /** Target, then source. */
  copyMemory: row<Literals>({
    type: "pointer pointer ... -> void",
    spirv: SpvOp.CopyMemory,
    effects: ACCESS,
    literalsAfter: 2,
  }),
  /** Its data is the member that is the runtime array. */
  arrayLength: row<Literals>({ type: "pointer -> given", spirv: SpvOp.ArrayLength }),
  toPointer: row({ type: "int -> given", spirv: SpvOp.ConvertUToPtr }),
  fromPointer: row({ type: "pointer -> given", spirv: SpvOp.ConvertPtrToU }),

  atomicLoad: row(atomic(SpvOp.AtomicLoad)),
  atomicStore: row({ ...atomic(SpvOp.AtomicStore), type: "pointer int int any -> void" }),
  atomicExchange: row(atomic(SpvOp.AtomicExchange)),
  /** Pointer, scope, semantics if equal, semantics if not, value, comparator. */
  atomicCompareExchange: row(atomic(SpvOp.AtomicCompareExchange)),
  atomicIncrement: row(atomic(SpvOp.AtomicIIncrement)),
  atomicDecrement: row(atomic(SpvOp.AtomicIDecrement)),
  atomicAdd: row(atomic(SpvOp.AtomicIAdd)),
  atomicSub: row(atomic(SpvOp.AtomicISub)),
  atomicSMin: row(atomic(SpvOp.AtomicSMin)),
  atomicUMin: row(atomic(SpvOp.AtomicUMin)),
  atomicSMax: row(atomic(SpvOp.AtomicSMax)),
  atomicUMax: row(atomic(SpvOp.AtomicUMax)),
  atomicAnd: row(atomic(SpvOp.AtomicAnd)),
  atomicOr: row(atomic(SpvOp.AtomicOr)),
  atomicXor: row(atomic(SpvOp.AtomicXor)),
  atomicFAdd: row(atomic(SpvOp.AtomicFAddEXT)),
  atomicFMin: row(atomic(SpvOp.AtomicFMinEXT)),
  atomicFMax: row(atomic(SpvOp.AtomicFMaxEXT)),

  controlBarrier: row({
    type: "int int int -> void",
    spirv: SpvOp.ControlBarrier,
    effects: ACCESS | Effect.Convergent,
  }),
  /** A counter that never runs backwards within its operand, a scope. */
  readClock: row({ type: "int -> given", spirv: SpvOp.ReadClockKHR, effects: Effect.Reads }),
  memoryBarrier: row({ type: "int int -> void", spirv: SpvOp.MemoryBarrier, effects: ACCESS }),
});
