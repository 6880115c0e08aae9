/**
 * Takes the integers of addresses back to indexes. Each step is an identity for the ranges that it checks.
 *
 *   ((i << 4) + 256) >> 4   →   i + 16            mulHigh(i, 0x38e38e39) >> 2   →   i / 18
 */
import { possibleBits } from "../../../ir/identities/integer.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { builtInOf, rangeOf, WORDS } from "../../../resources/trace/ranges.js";
import { BuiltIn, ExecutionMode } from "../../../spirv-binary/enums.js";
import { BUDGETS } from "../../../support/budgets.js";
import type { GlslStage } from "../stage.js";
import { argsOf, Graph } from "./graph.js";

const wordOf = (value: Inst | undefined): number | undefined =>
  value?.op === op.constant ? Number(value.data) >>> 0 : undefined;
const upTo = (word: number): number => 2 ** (32 - Math.clz32(word)) - 1;

/** The other operand, and the constant that is the second. */
function withConstant(value: Inst, row: Op): [Inst, number] | [] {
  const word = value.op === row ? wordOf(argsOf(value)[1]) : undefined;
  return word === undefined ? [] : [value.args[0]!, word];
}

export function simplifyIndexes(stage: GlslStage): void {
  const graph = new Graph(stage);
  const sizes = stage.c.entryPoint.modes.find(({ kind }) => kind === ExecutionMode.LocalSize)?.operands as
    | number[]
    | undefined;
  const threads = sizes?.reduce((product, size) => product * size);
  const most = (value: Inst): number =>
    rangeOf(value, BUDGETS.rangeDepth, (part, byOperands) =>
      threads && builtInOf(part) === BuiltIn.LocalInvocationIndex ? [0, threads - 1] : byOperands(),
    )[1];

  graph.forEach((inst) => {
    if (inst.type !== U32) return;
    const make = (row: Op, x: Inst, y: Inst | number): Inst =>
      graph.make(inst.block!, row, U32, [x, typeof y === "number" ? graph.fn.constant(U32, y) : y]);
    const times = (x: Inst, factor: number): Inst =>
      factor === 1
        ? x
        : Number.isInteger(Math.log2(factor))
          ? make(op.shl, x, Math.log2(factor))
          : make(op.imul, x, factor);

    /** Makes nothing until the whole sum is known to divide. */
    const divided = (value: Inst, unit: number, depth: number): (() => Inst) | undefined => {
      const word = wordOf(value);
      if (word !== undefined) return word % unit === 0 ? () => graph.fn.constant(U32, word / unit) : undefined;
      const [x, y = 0] = withConstant(value, value.op === op.shl ? op.shl : op.imul);
      const factor = value.op === op.shl ? 2 ** y : y;
      if (x)
        return factor > 0 && factor % unit === 0 && most(x) * factor < WORDS
          ? () => times(x, factor / unit)
          : undefined;
      if (value.op !== op.iadd || depth === 0 || most(argsOf(value)[0]!) + most(value.args[1]!) >= WORDS)
        return undefined;
      const [a, b] = value.args.map((term) => divided(term, unit, depth - 1));
      return a && b && (() => make(op.iadd, a(), b()));
    };

    const shifted = (): Inst | undefined => {
      const [whole = inst, count = 0] = withConstant(inst, op.lshr);
      const [x, magic] = withConstant(whole, op.umulHigh);
      if (!x || !magic) return whole === inst ? undefined : divided(whole, 2 ** count, BUDGETS.rangeDepth)?.();
      // x * magic / power passes x / divisor by less than 1 / divisor.
      const power = 1n << BigInt(32 + count);
      const divisor = (power + BigInt(magic) - 1n) / BigInt(magic);
      const isExact = divisor < WORDS && (divisor * BigInt(magic) - power) * BigInt(most(x)) < power;
      return isExact ? make(op.udiv, x, Number(divisor)) : undefined;
    };

    const masked = (): Inst | undefined => {
      const [x, mask = 0] = withConstant(inst, op.bitAnd);
      if (!x) return undefined;
      if ((upTo(most(x)) & possibleBits(x) & ~mask) === 0) return x;
      const [y, factor = 0] = withConstant(x, op.imul);
      const low = (factor & upTo(mask)) >>> 0;
      const fits =
        y && low > 0 && low < factor && (upTo(Math.min(most(y) * low, WORDS - 1)) & -(low & -low) & ~mask) === 0;
      return fits ? times(y, low) : undefined;
    };

    const better = shifted() ?? masked();
    if (better) graph.replace(inst, better);
  });
  graph.finish();
}
