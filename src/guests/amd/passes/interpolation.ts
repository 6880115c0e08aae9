/**
 * Turns RDNA2's two-step interpolation into reads of ordinary inputs, so that the host needs no barycentrics.
 *
 *   interpolateSecond(interpolateFirst(i), j)   →   load(param0.x)
 *
 * An attribute is affine in the barycentrics. So where the code has moved them, as `interpolateAtOffset` does by their
 * derivatives, the same sum over the attribute gives the same value:
 *
 *   j' = j + dx * derivative(j)   →   a + dx * derivative(a)
 */

import type { Assumption } from "../../../host/assumptions.js";
import type { HostFeatures } from "../../../host/options.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { type Inst, InstFlag } from "../../../ir/inst.js";
import type { Module } from "../../../ir/module.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { removeDeadCode } from "../../../opt/simplify/dead-code.js";
import { overBudget } from "../../../support/budgets.js";
import { AttributeParameter, amdOp, Barycentrics } from "../ops.js";
import { AttributeInputs } from "./attribute-inputs.js";
import { dropLeftovers } from "./leftovers.js";

/** By `Derivative`. */
const DERIVATIVES = [op.dPdxCoarse, op.dPdyCoarse, op.dPdxFine, op.dPdyFine];

const REST = new OpSet([
  op.derivative,
  amdOp.barycentric,
  amdOp.attributeParameter,
  amdOp.interpolateFirst,
  amdOp.interpolateSecond,
]);

/**
 * The weights of the barycentrics in a sum of them: 1 makes a point, which can be interpolated at, and 0 a
 * displacement. Anything else in a value's making is "other".
 */
type Weight = 0 | 1 | "other";

/** `borrow` tries to get barycentrics from a host whose profile lacks them. */
export function lowerInterpolation(
  module: Module,
  fn: Func,
  features: HostFeatures,
  borrow: (reason: string) => boolean,
): Assumption[] {
  const inputs = new AttributeInputs(module, features.fragmentShaderBarycentric);
  const points = new Points(fn, inputs);
  const seconds = fn.withOp(amdOp.interpolateSecond);
  for (const inst of fn.withOp(amdOp.attributeParameter)) {
    inputs.note(amdOp.attributeParameter.of(inst), inst.args[0]!.data === AttributeParameter.P0 ? "flat" : "vertices");
  }
  for (const second of seconds) {
    const pairs = continuesFirst(second) ? points.pairsIn(second.args[1]!) : undefined;
    for (const reading of pairs ?? ["vertices" as const]) inputs.note(amdOp.interpolateSecond.of(second), reading);
  }
  const finished = new Set(seconds.map(({ data }) => data));
  for (const { data } of inputs.hasBarycentrics ? fn.withOp(amdOp.interpolateFirst) : []) {
    if (!finished.has(data)) inputs.note(data as number, "vertices");
  }
  for (const second of seconds) {
    const slot = amdOp.interpolateSecond.of(second);
    if (!inputs.isByVertex(slot)) second.forward = points.attributeAt(second.args[1]!, slot, second);
  }
  points.place();
  removeDeadCode(fn);
  const keep = (reason: string): boolean => {
    inputs.hasBarycentrics = borrow(reason);
    return inputs.hasBarycentrics;
  };
  const assumptions = inputs.hasBarycentrics ? [] : dropLeftovers(fn, keep);
  rewriteOps(fn, REST, (inst, b) => lowerRest(b, inst, inputs));
  return assumptions;
}

function lowerRest(b: Builder, inst: Inst, inputs: AttributeInputs): Inst | undefined {
  const slot = inst.data as number;
  const parameter = (which: number) => inputs.parameter(b, slot, which);
  switch (inst.op) {
    case op.derivative:
      return b.op(DERIVATIVES[op.derivative.of(inst)]!, inst.args[0]!);
    case amdOp.barycentric:
      return inputs.barycentric(b, amdOp.barycentric.of(inst));
    case amdOp.attributeParameter:
      return parameter(Number(inst.args[0]!.data));
    case amdOp.interpolateFirst:
      inputs.note(slot, "vertices");
      return b.op(op.fma, parameter(AttributeParameter.P10), inst.args[0]!, parameter(AttributeParameter.P0));
    case amdOp.interpolateSecond:
      return b.op(op.fma, parameter(AttributeParameter.P20), inst.args[1]!, inst.args[0]!);
    default:
      return undefined;
  }
}

/** Whether the second step starts from the first step of the same attribute. */
function continuesFirst(second: Inst): boolean {
  let partial = second.args[0]!;
  for (let depth = 1; partial.op !== amdOp.interpolateFirst && partial.args.length > 0; depth++) {
    if (overBudget("interpolationDepth", depth)) return false;
    if (partial.op === op.masked || partial.op === op.select) partial = partial.args[1]!;
    else if (partial.op === op.bitcast || partial.op === op.phi)
      partial = partial.args.find((arg) => arg.op !== op.undef) ?? partial;
    else return false;
  }
  return partial.op === amdOp.interpolateFirst && partial.data === second.data;
}

class Points {
  private readonly weights = new Map<Inst, Weight>();
  private readonly copies = new Map<string, Inst>();
  /** What goes in before each instruction. */
  private readonly before = new Map<Inst, Inst[]>();

  constructor(
    private readonly fn: Func,
    private readonly inputs: AttributeInputs,
  ) {}

  /** The pairs of barycentrics that a point is made of, or undefined if it is not a point. */
  pairsIn(value: Inst): number[] | undefined {
    if (this.weightOf(value, 0) !== 1) return undefined;
    const parts = new Set([value]);
    for (const part of parts) for (const arg of part.args) if (this.isSum(arg)) parts.add(arg);
    return [...parts].filter((part) => part.op === amdOp.barycentric).map((part) => amdOp.barycentric.of(part) >> 1);
  }

  /** Copies the making of a point, each step beside its original, with the attribute in the barycentric's place. */
  attributeAt(point: Inst, slot: number, user: Inst): Inst {
    if (point.op === amdOp.barycentric) return this.read(point, slot, user);
    const key = `${point.id} ${slot}`;
    let copy = this.copies.get(key);
    if (copy) return copy;
    copy = this.fn.create(point.op, point.type, [], point.data, point.offset);
    copy.flags = point.flags & (InstFlag.Precise | InstFlag.PerLane);
    copy.block = point.block;
    this.copies.set(key, copy);
    const isPhi = point.op === op.phi;
    copy.args = point.args.map((arg) => (this.isSum(arg) ? this.attributeAt(arg, slot, isPhi ? arg : point) : arg));
    if (isPhi) point.block!.phis.push(copy);
    else this.insertBefore(point, [copy]);
    return copy;
  }

  place(): void {
    for (const block of new Set([...this.before.keys()].map((inst) => inst.block!))) {
      const insts = block.insts;
      block.insts = [];
      for (const inst of insts) {
        const added = this.before.get(inst);
        if (added !== undefined) block.insts.push(...added);
        block.insts.push(inst);
      }
    }
  }

  private read(barycentric: Inst, slot: number, user: Inst): Inst {
    const b = new Builder(this.fn);
    b.block = user.block!;
    b.offset = user.offset;
    const start = b.block.insts.length;
    const value = this.inputs.interpolated(b, slot, amdOp.barycentric.of(barycentric) >> 1);
    this.insertBefore(user, b.block.insts.splice(start));
    return value;
  }

  private insertBefore(inst: Inst, added: Inst[]): void {
    this.before.set(inst, [...(this.before.get(inst) ?? []), ...added]);
  }

  private isSum(value: Inst): boolean {
    return typeof this.weights.get(value) === "number";
  }

  private weightOf(value: Inst, depth: number): Weight {
    let weight = this.weights.get(value);
    if (weight !== undefined) return weight;
    // A loop's phi is a point if it stays one from turn to turn.
    this.weights.set(value, value.op === op.phi ? 1 : "other");
    weight = overBudget("interpolationDepth", depth + 1)
      ? "other"
      : this.combined(value, (index) => this.weightOf(value.args[index]!, depth + 1));
    this.weights.set(value, weight);
    return weight;
  }

  private combined(value: Inst, weightAt: (index: number) => Weight): Weight {
    const sum = (x: Weight, y: Weight, sign = 1): Weight => {
      const total = x === "other" || y === "other" ? undefined : x + sign * y;
      return total === 0 || total === 1 ? total : "other";
    };
    const product = (): Weight => ([weightAt(0), weightAt(1)].sort().join() === "0,other" ? 0 : "other");
    switch (value.op) {
      case amdOp.barycentric:
        return amdOp.barycentric.of(value) & 1 && amdOp.barycentric.of(value) >> 1 !== Barycentrics.PullModel
          ? 1
          : "other";
      case op.bitcast:
        return weightAt(0);
      case op.derivative:
        return weightAt(0) === "other" ? "other" : 0;
      case op.fneg:
        return weightAt(0) === 0 ? 0 : "other";
      case op.fadd:
        return sum(weightAt(0), weightAt(1));
      case op.fsub:
        return sum(weightAt(0), weightAt(1), -1);
      case op.fmul:
        return product();
      case op.fma:
        return sum(product(), weightAt(2));
      case op.masked:
        // The lanes that go on to interpolate are those that were written.
        weightAt(2);
        return weightAt(1);
      case op.select:
        return weightAt(1) === weightAt(2) ? weightAt(1) : "other";
      case op.phi:
        return value.args.every((arg, index) => arg.op === op.undef || weightAt(index) === 1) ? 1 : "other";
      default:
        return "other";
    }
  }
}
