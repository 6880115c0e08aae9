/**
 * Takes out of a compute shader what the ranges of its values show to do nothing: range checks, clamps, the masks of
 * 24-bit multiplications, and the tests that make a conversion saturate.
 *
 *   (localId.y & 0xffffff) × 80   →   localId.y × 80
 */
import { orderBlocks } from "../ir/cfg.js";
import { ACCESS_OPS } from "../ir/guest.js";
import { possibleBits } from "../ir/identities/integer.js";
import { hasBits } from "../ir/identities/rule.js";
import type { Inst } from "../ir/inst.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { rewrite } from "../ir/rewrite.js";
import { BOOL, U8, U16 } from "../ir/types.js";
import { BuiltIn, ExecutionMode } from "../spirv-binary/enums.js";
import type { ResourceContext } from "./context.js";
import { Bounds } from "./trace/bounds.js";
import { bitsOf, builtInOf, type Range, signed, unsigned } from "./trace/ranges.js";

/** What lowering, or a guest's compiler, puts round an index. */
export const GUARDS = new OpSet([op.bitAnd, op.umin, op.ult, op.ule, op.uge, op.sbfe]);

/** Folds the roots and all that they are made from. What stays keeps its bounds. */
export function foldByRanges(cx: ResourceContext, roots: readonly Inst[]): Bounds {
  const { fn } = cx;
  orderBlocks(fn);
  const bounds = new Bounds(fn, roots, (value) => givenRange(cx, value));
  const simpler = new Map<Inst, Inst>();
  for (const value of bounds.values) {
    const [least, most] = bounds.of(value);
    const same = value.type === BOOL && least === most ? (least ? fn.true : fn.false) : passedOperand(value, bounds);
    if (same) simpler.set(value, same);
  }
  if (simpler.size > 0) rewrite(fn, (inst) => simpler.get(inst));
  return bounds;
}

function givenRange({ module, subgroupSize }: ResourceContext, value: Inst): Range | undefined {
  const narrow = value.op === op.uconvert ? value.args[0]!.type : undefined;
  if (narrow === U8 || narrow === U16) return [0, 2 ** narrow.bits - 1, 1];
  // A load whose predicate fails gives anything.
  if (ACCESS_OPS.has(value.op) && hasBits(value.args[0]!, 1)) return [0, possibleBits(value) >>> 0, 1];
  const builtIn = builtInOf(value);
  if (builtIn === undefined) return undefined;
  const size = module.entryPoints[0]!.modes.find(({ kind }) => kind === ExecutionMode.LocalSize)!.operands as number[];
  const invocations = size[0]! * size[1]! * size[2]!;
  const count = {
    [BuiltIn.LocalInvocationId]: value.op === op.extract ? size[op.extract.of(value)[0]!] : undefined,
    [BuiltIn.LocalInvocationIndex]: invocations,
    [BuiltIn.SubgroupLocalInvocationId]: subgroupSize,
    [BuiltIn.SubgroupId]: subgroupSize && Math.ceil(invocations / subgroupSize),
  }[builtIn];
  return count ? [0, count - 1, 1] : undefined;
}

/** The operand that an operation is sure to give back. */
function passedOperand({ op: opcode, args }: Inst, bounds: Bounds): Inst | undefined {
  const [x, y, z] = args as [Inst, Inst, Inst];
  const rises = (read: (range: Range) => Range, ...values: Inst[]): boolean =>
    values.slice(1).every((value, index) => read(bounds.of(values[index]!))[1] <= read(bounds.of(value))[0]);
  const asIs = (range: Range): Range => range;
  switch (opcode) {
    case op.bitAnd:
      return y.op === op.constant && (bitsOf(bounds.of(x)) & ~(y.data as number)) === 0 ? x : undefined;
    case op.sbfe:
      return hasBits(y, 0) && z.op === op.constant && unsigned(bounds.of(x))[1] < 2 ** (Number(z.data) - 1)
        ? x
        : undefined;
    case op.select: {
      const [least, most] = bounds.of(x);
      return least === most ? (least ? y : z) : undefined;
    }
    case op.umin:
    case op.smin:
      return rises(opcode === op.umin ? unsigned : signed, x, y) ? x : undefined;
    case op.umax:
    case op.smax:
      return rises(opcode === op.umax ? unsigned : signed, y, x) ? x : undefined;
    // Zeros of two signs and denormals are the host's to order, so these must be clear of them.
    case op.nmax:
      return bounds.of(x)[0] > 0 && rises(asIs, y, x) ? x : undefined;
    case op.nclamp:
      return bounds.of(x)[0] > 0 && rises(asIs, y, x, z) ? x : undefined;
    default:
      return undefined;
  }
}
