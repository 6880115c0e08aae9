/** What compilers make of GLSL's operators and functions, and the way back. */
import { shortestDecimal } from "../../../ir/bits.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, partCount, scalarOf, U32 } from "../../../ir/types.js";
import { Dim, ImageOperands } from "../../../spirv-binary/enums.js";
import { imageTypeOf } from "../images.js";
import { literalParts } from "../operands.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { Graph, isPrecise, numbersOf } from "./graph.js";
import { type Bindings, type Rule, Rules } from "./patterns.js";

const isLiteral = (value: Inst): boolean => literalParts(value) !== undefined;
const digitsOf = (number: number): number =>
  shortestDecimal(Math.abs(number), 32)
    .replace(/e.*|\.|^[0.]+/g, "")
    .replace(/0+$/, "").length;

/** The shortest decimal within a last place or two of a number. */
function nearby(number: number): number {
  const shorter = [1, 2, 3, 4, 5, 6].map((digits) => Number(number.toPrecision(digits)));
  return Math.fround(shorter.find((each) => Math.abs(each - number) <= Math.abs(number) * 2 ** -23) ?? number);
}

/** For a factor that was a short divisor: 0.033333335 is 1 / 30. */
function divisor({ c }: Record<string, Inst>): false | Bindings {
  const factors = scalarOf(c!.type) === F32 ? numbersOf(c!) : undefined;
  if (!factors?.every((factor) => Number.isFinite(factor) && Math.abs(factor) > 1e-30)) return false;
  const d = factors.map((factor) => nearby(1 / factor));
  const digits = (numbers: number[]): number => numbers.reduce((sum, number) => sum + digitsOf(number), 0);
  return (
    d.every((number, index) => Math.fround(1 / number) === factors[index]) && digits(d) + 3 <= digits(factors) && { d }
  );
}

function inRadians({ c }: Record<string, Inst>): false | Bindings {
  const turns = c!.type === F32 ? numbersOf(c!) : undefined;
  return turns !== undefined && { d: [nearby(2 * Math.PI * turns[0]!)] };
}

function negative({ c }: Record<string, Inst>): false | Bindings {
  const numbers = numbersOf(c!);
  return numbers?.every((number) => number < 0) === true && { d: numbers.map((number) => -number) };
}

/** GLSL's `smoothstep` is defined only for edges that rise, so they must be known. */
function edges(low: (offset: number, scale: number) => number, width: (scale: number) => number): NonNullable<Rule[2]> {
  return ({ c, k }) => {
    const [[offset] = [], [scale] = []] = [c ? numbersOf(c) : [0], k ? numbersOf(k) : [1]];
    if (offset === undefined || scale === undefined || (c ?? k)!.type !== F32 || !(scale > 0)) return false;
    const [from, span] = [low(offset, scale) + 0, width(scale)];
    return Math.abs(from) <= 8 * span && Number.isFinite(span) && { low: [nearby(from)], high: [nearby(from + span)] };
  };
}

const rises = ({ low, high }: Record<string, Inst>): boolean => {
  const [lows, highs] = [numbersOf(low!), numbersOf(high!)];
  return lows !== undefined && highs !== undefined && lows.every((number, index) => number <= highs[index]!);
};

const areSingles = (found: Record<string, Inst>): boolean => Object.values(found).every(({ type }) => type === F32);

const SMOOTH = "(fadd (fmul t -2) 3)";
const SMOOTH_FORMS = [SMOOTH, "(fsub 3 (fmul t 2))", "(fsub 3 (fadd t t))"].flatMap((rest) => [
  `(fmul t (fmul t ${rest}))`,
  `(fmul (fmul t t) ${rest})`,
]);
const saturated = ({ t }: Record<string, Inst>): false | Bindings =>
  t!.op === op.fclamp &&
  numbersOf(t!.args[1]!)?.every((low) => low === 0) === true &&
  numbersOf(t!.args[2]!)?.every((high) => high === 1) === true && { x: t!.args[0]! };

const TWICE_ALONG = [
  "(fmul n (splat (fmul (dot n v) 2)))",
  "(fmul (fmul n 2) (splat (dot n v)))",
  "(fmul (fmul n (splat (dot n v))) 2)",
];

/** What only moves a sign, which must be seen before it is taken for a use of a float's bits. */
export const SIGN_BITS = new Rules(
  [
    ["(bitcast (bitOr (bitAnd (bitcast a) 0x7fffffff) (bitAnd (bitcast b) 0x80000000)))", "(copySign a b)", areSingles],
    ["(bitcast (bitAnd (bitcast a) 0x7fffffff))", "(fabs a)", areSingles],
    ["(bitcast (bitXor (bitcast a) 0x80000000))", "(fneg a)", areSingles],
  ],
  [],
);

/** Negations move outwards, where sums take them in. Subtracting a constant stays adding one, until vectors are made. */
export const IDIOMS = new Rules(
  [
    ["(isub a (imul (udiv a d) d))", "(umod a d)"],
    ["(bitOr (shl (lshr a 0x6) 0x6) (bitAnd a 0x3f))", "a"],
    ["(fneg (fneg a))", "a"],
    ["(fmul (fneg a) b)", "(fneg (fmul a b))"],
    ["(fdiv (fneg a) b)", "(fneg (fdiv a b))"],
    ["(fadd a (fneg b))", "(fsub a b)"],
    ["(fsub a (fneg b))", "(fadd a b)"],
    ["(fabs (fneg a))", "(fabs a)"],
    ["(fadd a a)", "(fmul a 2)"],
    ["(fsub 1 (select c 1 0))", "(select c 0 1)"],
    ["(select (fogt e x) 0 1)", "(step e x)", ({ x }) => x!.type === F32],
    ["(select (folt x e) 0 1)", "(step e x)", ({ x }) => x!.type === F32],
  ],
  [
    ["(fma a b c)", "(fadd (fmul a b) c)"],
    ["(fsub -0 a)", "(fneg a)"],
    ["(fsub 0 a)", "(fneg a)"],
    ["(fadd a -0)", "a"],
    ["(fadd a 0)", "a"],
    ["(fmul a 1)", "a"],
    ["(sqrt (fmul a a))", "(length a)", ({ a }) => a!.type === F32],
    // AMD's fraction never rounds up to 1, and its angles are in turns.
    ["(select (fogt f 0.99999994) 0.99999994 f)", "f", ({ f }) => f!.op === op.fract],
    ...["sin", "cos"].map(
      (wave): Rule => [`(${wave} (fmul (fsub t (roundEven t)) 6.2831855))`, `(${wave} (fmul t 6.2831855))`],
    ),
    ["(fmul (fmul a c) 6.2831855)", "(fmul a d)", inRadians],
    ["(fmul (fmul (fmul a c) b) 6.2831855)", "(fmul (fmul a d) b)", inRadians],
    ["(nmin a b)", "(fmin a b)"],
    ["(nmax a b)", "(fmax a b)"],
    ["(nclamp a low high)", "(fclamp a low high)"],
    ["(fmin (fmax a low) high)", "(fclamp a low high)", rises],
    ["(fmax (fmin a high) low)", "(fclamp a low high)", rises],
    ["(fneg (fsub a b))", "(fsub b a)"],
    ["(fsub (fneg a) b)", "(fneg (fadd a b))"],
    ["(fmul a (fdiv 1 b))", "(fdiv a b)"],
    ["(fmul a c)", "(fdiv a d)", divisor],
    ["(fdiv 1 (rsqrt a))", "(sqrt a)"],
    ["(fdiv a (rsqrt b))", "(fmul a (sqrt b))"],
    ["(exp2 (fmul (log2 a) b))", "(pow a b)"],
    // Where zero times anything is zero, that changes only powers which GLSL leaves undefined.
    [
      "(exp2 (select (or (foeq l 0) (foeq b 0)) 0 (fmul l b)))",
      "(pow a b)",
      ({ l }) => l!.op === op.log2 && { a: l!.args[0]! },
    ],
    ["(exp2 (fmul (fmul a 1.442695) b))", "(exp (fmul a b))"],
    ["(exp2 (fneg (fmul (fmul a 1.442695) b)))", "(exp (fneg (fmul a b)))"],
    ["(exp2 (fmul a 1.442695))", "(exp a)"],
    ["(exp2 (fneg (fmul a 1.442695)))", "(exp (fneg a))"],
    ["(exp2 (fmul a -1.442695))", "(exp (fneg a))"],
    ["(fmul (log2 a) 0.6931472)", "(log a)"],
    ["(fdiv (sin a) (cos a))", "(tan a)"],
    ["(fsub a (floor a))", "(fract a)"],
    ["(fsub a (fmul b (floor (fdiv a b))))", "(fmod a b)"],
    [
      "(fadd a (fmul c (floor (fmul a k))))",
      "(fmod a d)",
      (found) =>
        numbersOf(found.c!)?.[0] === -1 / Number(numbersOf(found.k!)?.[0]) && found.c!.type === F32 && negative(found),
    ],
    [
      "(fadd a (fmul c (floor (fdiv a k))))",
      "(fmod a k)",
      ({ c, k }) => c!.type === F32 && numbersOf(c!)?.[0] === -Number(numbersOf(k!)?.[0]),
    ],
    ["(select (foge x e) 1 0)", "(step e x)", ({ x }) => x!.type === F32],
    ["(select (fole e x) 1 0)", "(step e x)", ({ x }) => x!.type === F32],
    ["(fadd a (fmul t (fsub b a)))", "(mix a b t)"],
    ["(fsub a (fmul t (fsub a b)))", "(mix a b t)"],
    ["(fadd (fmul a (fsub 1 t)) (fmul b t))", "(mix a b t)"],
    ["(fadd (fsub a (fmul a t)) (fmul b t))", "(mix a b t)"],
    ["(fadd (fsub 1 t) (fmul b t))", "(mix 1 b t)"],
    ["(fadd 1 (fmul t (fadd b -1)))", "(mix 1 b t)"],
    ["(fadd (fmul a (fsub 1 t)) t)", "(mix a 1 t)"],
    [
      "(fadd c (fmul t (fadd b k)))",
      "(mix c b t)",
      ({ c, k }) => c!.type === F32 && numbersOf(c!)?.[0] === -Number(numbersOf(k!)?.[0]),
    ],
    ...SMOOTH_FORMS.map((form): Rule => [form, "(smoothStep 0 1 x)", saturated]),
    [
      "(smoothStep 0 1 (fmul (fadd x c) k))",
      "(smoothStep low high x)",
      edges(
        (offset) => -offset,
        (scale) => 1 / scale,
      ),
    ],
    [
      "(smoothStep 0 1 (fdiv (fadd x c) k))",
      "(smoothStep low high x)",
      edges(
        (offset) => -offset,
        (scale) => scale,
      ),
    ],
    [
      "(smoothStep 0 1 (fadd (fmul x k) c))",
      "(smoothStep low high x)",
      edges(
        (offset, scale) => -offset / scale,
        (scale) => 1 / scale,
      ),
    ],
    [
      "(smoothStep 0 1 (fmul x k))",
      "(smoothStep low high x)",
      edges(
        () => 0,
        (scale) => 1 / scale,
      ),
    ],
    [
      "(smoothStep 0 1 (fdiv x k))",
      "(smoothStep low high x)",
      edges(
        () => 0,
        (scale) => scale,
      ),
    ],
    ["(sqrt (dot v v))", "(length v)"],
    ["(length (fsub a b))", "(distance a b)"],
    ["(fmul v (splat (rsqrt (dot v v))))", "(normalize v)"],
    ["(fdiv v (splat (length v)))", "(normalize v)"],
    ["(dot (fneg a) b)", "(fneg (dot a b))"],
    ...TWICE_ALONG.flatMap((twice): Rule[] => [
      [`(fsub v ${twice})`, "(reflect v n)"],
      [`(fadd v ${twice.replace(" 2)", " -2)")})`, "(reflect v n)"],
      [`(fsub ${twice} v)`, "(reflect (fneg v) n)"],
    ]),
  ],
);

/** Compilers scale a cube's direction until its longest component is 1, which the host does for itself. */
export function unscaleCubes(stage: GlslStage): void {
  const graph = new Graph(stage);
  const extents = (value: Inst): Inst[] => (value.op === op.fmax ? value.args.flatMap(extents) : [value]);
  graph.forEach((access) => {
    const [image, scaled] = access.args as [Inst, Inst];
    const isLookup =
      [op.sample, op.sampleLod, op.gather].some((row) => row === access.op) &&
      !((op.sample.of(access)?.[0] ?? 0) & ImageOperands.Grad);
    if (!isLookup || imageTypeOf(image).dim !== Dim.Cube || scaled.op !== op.fdiv || isPrecise(scaled)) return;
    const [direction, scale] = scaled.args as [Inst, Inst];
    const sizes = scale.op === glslOp.splat ? extents(scale.args[0]!) : [];
    const isLongest = [0, 1, 2].every((axis) =>
      sizes.some((size) => size.op === op.fabs && size.args[0] === graph.component(direction, axis)),
    );
    if (isLongest && sizes.length === 3 && partCount(direction.type) === 3)
      graph.setArgs(access, access.args.with(1, direction));
  });
  graph.finish();
}

const FLIPPED = Object.entries({
  folt: "fogt",
  fole: "foge",
  fult: "fugt",
  fule: "fuge",
  ult: "ugt",
  ule: "uge",
  slt: "sgt",
  sle: "sge",
});
const isScalar = ({ a }: Record<string, Inst>): boolean => a!.type === U32;
const constantFirst = ({ c, a }: Record<string, Inst>): boolean => isLiteral(c!) && !isLiteral(a!);

/** The last touches, which change no result. */
export const POLISH = new Rules(
  [
    ["(fadd a (fmul b c))", "(fsub a (fmul b d))", negative],
    ["(fadd a c)", "(fsub a d)", negative],
    ["(fneg (fmul a b))", "(fmul (fneg a) b)"],
    ["(ubfe a 0x0 0x8)", "(bitAnd a 0xff)", isScalar],
    ["(ubfe a 0x0 0x10)", "(bitAnd a 0xffff)", isScalar],
    ...FLIPPED.flatMap((pair) => [pair, pair.toReversed()]).map(
      ([from, to]): Rule => [`(${from} c a)`, `(${to} a c)`, constantFirst],
    ),
  ],
  [],
);
