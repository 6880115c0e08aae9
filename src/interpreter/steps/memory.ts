/** Steps for pointers and atomics. Invocations take turns, so every access is atomic and every fence is empty. */
import { type Scalar, signedValue, wrap } from "../../ir/bits.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { pointeeOf, type ScalarType, scalarOf } from "../../ir/types.js";
import { addressOf, type CompositeLayout, MemoryPointer } from "../layout.js";
import { meaningOf } from "../meaning.js";
import { ByteMemory } from "../memory.js";
import type { Cell, Pointer } from "../values.js";
import { newVariable } from "../variables.js";
import { forAll, onOperands, operand, perLane, type StepMaker, type StepMakers } from "./step.js";

const local: StepMaker = (inst, cx) => {
  const layout = cx.layouts.of(pointeeOf(inst));
  const slot = cx.slot(inst);
  const initial = inst.args.length > 0 ? operand(inst, 0, cx) : null;
  return perLane(inst, cx, (invocation) => {
    const earlier = invocation.registers[slot];
    const variable = earlier instanceof MemoryPointer ? earlier : newVariable(layout);
    if (initial !== null) variable.store(initial(invocation));
    return variable;
  });
};

const accessChain: StepMaker = (inst, cx) => {
  const base = operand<Pointer>(inst, 0, cx);
  const indexes = inst.args.slice(1).map((arg) => ({ slot: cx.slot(arg), bits: scalarOf(arg.type).bits }));
  return perLane(inst, cx, (invocation) => {
    let pointer = base(invocation);
    for (const { slot, bits } of indexes) {
      pointer = pointer.part(Number(signedValue(invocation.registers[slot] as Scalar, bits)));
    }
    return pointer;
  });
};

const load: StepMaker = (inst, cx) => {
  const pointer = operand<Pointer>(inst, 0, cx);
  return perLane(inst, cx, (invocation) => pointer(invocation).load());
};

function store(valueIndex: number): StepMaker {
  return (inst, cx) => {
    const pointer = operand<Pointer>(inst, 0, cx);
    const value = operand(inst, valueIndex, cx);
    return (lanes) => {
      for (const invocation of lanes) pointer(invocation).store(value(invocation));
    };
  };
}

/** An atomic that stores a function of the old value and its own operands, and gives the old value. */
function atomic(update: (type: ScalarType) => (old: Scalar, operands: Scalar[]) => Scalar): StepMaker {
  return (inst, cx) => {
    const updated = update(inst.type as ScalarType);
    return onOperands<[Pointer, ...Scalar[]]>(inst, cx, ([pointer, _scope, _semantics, ...operands]) => {
      const old = pointer.load() as Scalar;
      pointer.store(updated(old, operands));
      return old;
    });
  };
}

/** Where the atomic has no value, as an increment has none, it is 1. */
function atomicOf(operation: Op): StepMaker {
  return atomic((type) => {
    const combine = operation.scalar!(type, type);
    return (old, [value = wrap(1, type.bits)]) => combine(old, value, 0, 0);
  });
}

/** A bitcast may also turn a device address, in one integer or two, into a pointer and back. */
const bitcast: StepMaker = (inst, cx) => {
  const source = operand(inst, 0, cx);
  const from = inst.args[0]!.type;
  const to = inst.type;
  if (from.kind !== "pointer" && to.kind !== "pointer") {
    if (scalarOf(from).bits === scalarOf(to).bits) return perLane(inst, cx, source);
    return onOperands<Scalar[]>(inst, cx, meaningOf(inst)!);
  }
  const toAddress = (value: Cell): bigint => {
    if (from.kind === "pointer") return addressOf(value);
    return Array.isArray(value) ? BigInt(value[0]) | (BigInt(value[1]) << 32n) : BigInt(value as Scalar);
  };
  return perLane(inst, cx, (invocation) => {
    const address = toAddress(source(invocation));
    if (to.kind === "pointer") return cx.layouts.pointerAt(address, to.pointee);
    return to.kind === "vector" ? [wrap(address, 32), wrap(address >> 32n, 32)] : wrap(address, scalarOf(to).bits);
  });
};

const arrayLength: StepMaker = (inst, cx) =>
  onOperands<[MemoryPointer]>(inst, cx, ([block]) => {
    const { memory, offset, layout } = block.part(op.arrayLength.of(inst)[0]!);
    const bytes = memory instanceof ByteMemory ? memory.bytes.length - offset : 0;
    return Math.max(Math.floor(bytes / (layout as CompositeLayout).offsetOf(1)), 0);
  });

const copyMemory: StepMaker = (inst, cx) => {
  const target = operand<Pointer>(inst, 0, cx);
  const source = operand<Pointer>(inst, 1, cx);
  return (lanes) => {
    for (const invocation of lanes) target(invocation).store(source(invocation).load());
  };
};

let ticks = 0;

/** The clock ticks once for each reading. It is a 64-bit integer, or two words. */
const readClock: StepMaker = (inst, cx) =>
  forAll(inst, cx, () => (inst.type.kind === "vector" ? [++ticks >>> 0, 0] : BigInt(++ticks)));

export const memorySteps: StepMakers = {
  local,
  accessChain,
  inBoundsAccessChain: accessChain,
  load,
  store: store(1),
  copyMemory,
  arrayLength,
  bitcast,
  toPointer: bitcast,
  fromPointer: bitcast,
  memoryBarrier: () => () => {},
  readClock,

  atomicLoad: load,
  atomicStore: store(3),
  atomicExchange: atomic(() => (_, operands) => operands[0]!),
  atomicCompareExchange: atomic(
    () =>
      (old, [_, value, comparator]) =>
        old === comparator ? value! : old,
  ),
  atomicIncrement: atomicOf(op.iadd),
  atomicDecrement: atomicOf(op.isub),
  atomicAdd: atomicOf(op.iadd),
  atomicSub: atomicOf(op.isub),
  atomicSMin: atomicOf(op.smin),
  atomicUMin: atomicOf(op.umin),
  atomicSMax: atomicOf(op.smax),
  atomicUMax: atomicOf(op.umax),
  atomicAnd: atomicOf(op.bitAnd),
  atomicOr: atomicOf(op.bitOr),
  atomicXor: atomicOf(op.bitXor),
  atomicFAdd: atomicOf(op.fadd),
  atomicFMin: atomicOf(op.nmin),
  atomicFMax: atomicOf(op.nmax),
};
