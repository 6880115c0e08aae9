/**
 * Computes with doubles on a host that has none. Each becomes its 64 bits, and each long operation a function.
 *
 *   fadd x, y: f64   →   call fmaDouble(x, 1.0, y)
 */
import { floatWriter } from "../../../ir/bits.js";
import { Builder } from "../../../ir/builder.js";
import { Func } from "../../../ir/func.js";
import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { EntryPoint, Module } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { F32, F64, type ScalarType, type Type, U32, U64, vectorType } from "../../../ir/types.js";
import { simplify } from "../../../opt/simplify/index.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { getOrMake } from "../../../support/maps.js";
import { replaceLeaves } from "../values.js";
import { SoftFloats } from "./arithmetic.js";
import type { Limbs } from "./limbs.js";

const PAIR = vectorType(U32, 2);

export function lowerDoubles(module: Module, entry: EntryPoint): void {
  const fn = entry.func;
  const operandTypes = new Map<Inst, Type[]>();
  fn.forEachInst((inst) => {
    const types = inst.args.map(({ type }) => type);
    if (inst.type === F64 || types.includes(F64)) operandTypes.set(inst, types);
  });
  if (operandTypes.size === 0) return;
  replaceLeaves(fn, (leaf) =>
    leaf.type === F64 ? fn.constant(U64, leaf.op === op.constant ? op.constant.of(leaf) : 0n) : leaf,
  );
  for (const { phis } of fn.blocks) for (const phi of phis) if (phi.type === F64) phi.type = U64;
  const routines = new Map<string, Func>();
  rewrite(fn, (inst, b) => {
    const from = operandTypes.get(inst);
    return from && new DoubleOperation(b, routines).lower(inst, from[0] as ScalarType);
  });
  module.functions.push(...routines.values());
  entry.modes = entry.modes.filter(
    ({ kind, operands }) => kind !== ExecutionMode.SignedZeroInfNanPreserve || operands[0] !== 64,
  );
  for (const each of module.functions) simplify(each);
}

/** By what holds: the first is below the second, they are equal, it is above, either is NaN. */
const COMPARISONS = new Map<Op, string>([
  [op.folt, "<"],
  [op.fole, "<="],
  [op.foeq, "="],
  [op.fone, "<>"],
  [op.foge, "=>"],
  [op.fogt, ">"],
  [op.fult, "<?"],
  [op.fule, "<=?"],
  [op.fueq, "=?"],
  [op.fune, "<>?"],
  [op.fuge, "=>?"],
  [op.fugt, ">?"],
]);

class DoubleOperation extends SoftFloats {
  constructor(
    b: Builder,
    private readonly routines: Map<string, Func>,
  ) {
    super(b);
  }

  /** The operands that were doubles are their bits by now. `from` is what the first one was. */
  lower(inst: Inst, from: ScalarType): Inst {
    const { b } = this;
    const [first, second, third] = inst.args as [Inst, Inst, Inst];
    const to = inst.type as ScalarType;
    if (inst.op === op.select) return b.select(first, second, third);
    if (inst.op === op.bitcast || inst.op === op.copy) return b.bitcast(to === F64 ? U64 : to, first);
    const [x, y, z] = inst.args.map((arg) => this.limbsOf(arg, inst.op === op.stof)) as [Limbs, Limbs, Limbs];
    if (inst.op === op.isNan) return this.isNan(x);
    if (inst.op === op.isInf) return this.isInfinite(x);
    const relations = COMPARISONS.get(inst.op);
    if (relations) return this.compare(relations, x, y);
    const result = inst.op === op.fconvert ? this.resized(x, from, to) : this.compute(inst.op, x, y, z);
    if (!result)
      throw unsupported(`the host has no doubles, and nothing stands in for their ${inst.op.name}`, {
        offset: inst.offset,
      });
    const [low, high] = result as [Inst, Inst];
    if (to.bits === 64) return b.pack64(low, high);
    if (to.bits === 32) return b.bitcast(to, low);
    if (to.kind === "int") return b.convert(op.uconvert, to, low);
    return b.convert(op.fconvert, to, b.extract(b.convert(op.unpackHalf2x16, vectorType(F32, 2), low), 0));
  }

  private limbsOf(value: Inst, isSigned: boolean): Limbs {
    const { b } = this;
    const { kind, bits } = value.type as ScalarType;
    if (bits === 64) return [b.low32(value), b.high32(value)];
    const widen = kind === "float" ? op.fconvert : isSigned ? op.sconvert : op.uconvert;
    const word = b.bitcast(U32, bits === 32 ? value : b.convert(widen, kind === "float" ? F32 : U32, value));
    return [word, isSigned ? this.on(op.ashr, word, 31) : b.u32(0)];
  }

  private compare(relations: string, x: Limbs, y: Limbs): Inst {
    const { b } = this;
    const [below, above, unordered] = [this.isBelow(x, y), this.isBelow(y, x), b.or(this.isNan(x), this.isNan(y))];
    const holds = { "<": below, ">": above, "?": unordered, "=": b.not(b.or(b.or(below, above), unordered)) };
    return [...relations]
      .map((relation) => holds[relation as keyof typeof holds])
      .reduce((any, each) => b.or(any, each));
  }

  private resized(x: Limbs, from: ScalarType, to: ScalarType): Limbs {
    const [source, target] = [from === F64 ? 64 : 32, to.bits as 16 | 32 | 64] as const;
    return this.call(`float${source}To${target}`, [x], (soft, value) => soft.converted(value, source, target));
  }

  private compute(row: Op, x: Limbs, y: Limbs, z: Limbs): Limbs | undefined {
    switch (row) {
      case op.fneg:
        return this.negated(x);
      case op.fabs:
        return this.magnitude(x);
      case op.fadd:
        return this.plus(x, y);
      case op.fsub:
        return this.fused(y, this.double(-1), x);
      case op.fmul:
        return this.fused(x, y, this.double(-0));
      case op.fma:
        return this.fused(x, y, z);
      case op.fdiv:
        return this.call("divide", [x, y], (soft, p, q) => soft.divide(p, q));
      case op.sqrt:
        return this.call("sqrt", [x], (soft, p) => soft.squareRoot(p));
      case op.rsqrt:
        return this.compute(op.fdiv, this.double(1), this.compute(op.sqrt, x, y, z)!, z);
      case op.ldexp:
        return this.call("ldexp", [x, y], (soft, p, q) => soft.converted(p, 64, 64, q[0]));
      case op.trunc:
        return this.truncated(x);
      case op.floor:
        return this.floor(x);
      case op.ceil:
        return this.negated(this.floor(this.negated(x)));
      case op.fract:
        return this.plus(x, this.negated(this.floor(x)));
      case op.fmin:
      case op.nmin:
        return this.select(this.b.or(this.isBelow(y, x), this.isNan(x)), y, x);
      case op.fmax:
      case op.nmax:
        return this.select(this.b.or(this.isBelow(x, y), this.isNan(x)), y, x);
      case op.fclamp:
      case op.nclamp:
        return this.compute(op.nmin, this.compute(op.nmax, x, y, z)!, z, z);
      case op.utof:
      case op.stof:
        return this.call(row.name, [x], (soft, p) => soft.fromInteger(p, row === op.stof));
      case op.ftou:
      case op.ftos:
        return this.call("toInteger", [x], (soft, p) => soft.toInteger(p));
      default:
        return undefined;
    }
  }

  private double(value: number): Limbs {
    return this.constant(BigInt(floatWriter(64)(value)));
  }

  private negated([low, high]: Limbs): Limbs {
    return [low!, this.on(op.bitXor, high!, 2 ** 31)];
  }

  private fused(x: Limbs, y: Limbs, z: Limbs): Limbs {
    return this.call("fma", [x, y, z], (soft, p, q, r) => soft.fma(p, q, r));
  }

  private plus(x: Limbs, y: Limbs): Limbs {
    return this.fused(x, this.double(1), y);
  }

  private floor(x: Limbs): Limbs {
    const whole = this.truncated(x);
    return this.select(this.isBelow(x, whole), this.plus(whole, this.double(-1)), whole);
  }

  private call(name: string, operands: Limbs[], body: (soft: SoftFloats, ...operands: Limbs[]) => Limbs): Limbs {
    const routine = getOrMake(this.routines, name, () => {
      const b = new Builder(new Func(`${name}Double`, PAIR));
      const parameters = operands.map(() => componentsOf(b, b.fn.addParameter(PAIR)));
      b.terminate(op.returnValue, [b.construct(PAIR, [...body(new SoftFloats(b), ...parameters)])]);
      return b.fn;
    });
    const pairs = operands.map((operand) => this.b.construct(PAIR, [...operand]));
    return componentsOf(this.b, this.b.emit(op.call, PAIR, pairs, routine));
  }
}
