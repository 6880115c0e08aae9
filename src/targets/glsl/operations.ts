/** Spells the operations on numbers and composites. */
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import {
  F16,
  intType,
  memberType,
  partCount,
  type StructType,
  scalarOf,
  shapedLike,
  type Type,
  U32,
  U64,
  vectorType,
} from "../../ir/types.js";
import { Capability } from "../../spirv-binary/enums.js";
import { classOf, opcodeName } from "../../spirv-binary/grammar.js";
import { integersLike } from "../legalize/values.js";
import { isCount, SIGNED_OPERATIONS, UNORDERED_COMPARISONS, UNSIGNED_OPERATIONS } from "../operands.js";
import {
  atom,
  bindsTighter,
  byOperation,
  call,
  type Expression,
  INFIX_OPERATORS,
  infix,
  not,
  PREFIX_OPERATORS,
  postfix,
  prefix,
  swizzled,
} from "../text/expression.js";
import { literalParts, type Operands } from "./operands.js";
import { glslOp } from "./ops.js";
import type { Spelling, Spelt } from "./spelling.js";

const HALVES = vectorType(F16, 2);

const SAME_NAME: readonly Op[] = [
  ...[op.fma, op.ldexp, op.floor, op.ceil, op.trunc, op.round, op.roundEven, op.fract, op.sqrt, op.mix, op.step],
  ...[op.exp, op.exp2, op.log, op.log2, op.pow, op.sin, op.cos, op.tan, op.asin, op.acos, op.atan, op.radians],
  ...[op.sinh, op.cosh, op.tanh, op.asinh, op.acosh, op.atanh, op.degrees, op.fwidth, op.fwidthFine, op.fwidthCoarse],
  ...[op.dot, op.length, op.distance, op.normalize, op.cross, op.reflect, op.refract, op.outerProduct, op.transpose],
  ...[op.determinant, op.bitCount, op.interpolateAtCentroid, op.interpolateAtSample, op.interpolateAtOffset],
  ...[op.packHalf2x16, op.packSnorm4x8, op.packUnorm4x8, op.packSnorm2x16, op.packUnorm2x16, op.packDouble2x32],
  ...[
    op.unpackHalf2x16,
    op.unpackSnorm4x8,
    op.unpackUnorm4x8,
    op.unpackSnorm2x16,
    op.unpackUnorm2x16,
    op.unpackDouble2x32,
  ],
];

const FUNCTIONS = byOperation([
  ...SAME_NAME.map((row) => [row.name, row] as const),
  ...[op.dPdx, op.dPdy, op.dPdxFine, op.dPdyFine, op.dPdxCoarse, op.dPdyCoarse].map(
    (row) => [row.name.replace("P", "F"), row] as const,
  ),
  ["abs", op.fabs, op.iabs],
  ["sign", op.fsign, op.isign],
  ["min", op.fmin, op.umin, op.smin],
  ["max", op.fmax, op.umax, op.smax],
  ["clamp", op.fclamp, op.uclamp, op.sclamp],
  ["mod", op.fmod],
  ["inversesqrt", op.rsqrt],
  ["smoothstep", op.smoothStep],
  ["atan", op.atan2],
  ["isnan", op.isNan],
  ["isinf", op.isInf],
  ["faceforward", op.faceForward],
  ["inverse", op.matrixInverse],
  ["any", op.anyOf],
  ["all", op.allOf],
  ["bitfieldExtract", op.ubfe, op.sbfe],
  ["bitfieldInsert", op.bfi],
  ["bitfieldReverse", op.bitReverse],
  ["findLSB", op.findLsb],
  ["findMSB", op.findUMsb, op.findSMsb],
]);

/** The operands of a function on vectors that may be scalars, all together or not at all. */
const SCALAR_OPERANDS: Readonly<Record<string, readonly number[]>> = {
  min: [1],
  max: [1],
  mod: [1],
  clamp: [1, 2],
  mix: [2],
  step: [0],
  smoothstep: [0, 1],
};

const VECTOR_COMPARISONS: Readonly<Record<string, string>> = {
  "==": "equal",
  "!=": "notEqual",
  "<": "lessThan",
  "<=": "lessThanEqual",
  ">": "greaterThan",
  ">=": "greaterThanEqual",
};

/** GLSL's `%` is SPIR-V's modulus, and its `min` and `max` say nothing of NaNs. */
const VERBATIM = new Set<Op>([op.srem, op.frem, op.fone, op.fueq, op.quantizeToF16]);
const KEEPS_NAN = new Set<Op>([op.nmin, op.nmax, op.nclamp]);

const ASSOCIATIVE = new Set(["&&", "||", "|", "^"]);

const CONVERSIONS = new Set<Op>([op.uconvert, op.sconvert, op.fconvert, op.ftou, op.ftos, op.utof, op.stof, op.low32]);

/** They give signed integers, whatever they are given. */
export const SIGNED_RESULTS = new Set<Op>([op.bitCount, op.findLsb, op.findUMsb, op.findSMsb, op.ftos]);

/** Whether GLSL wants an operand signed or unsigned. Undefined where the operation's other integers decide. */
export function wantedSign(inst: Inst, index: number): boolean | undefined {
  const row = inst.op;
  if (row === op.ubfe || row === op.sbfe || row === op.bfi ? isCount(inst, index) : false) return true;
  if (row === op.ldexp || row === op.interpolateAtSample) return true;
  if (isCount(inst, index) || row === op.ineg) return undefined;
  if (SIGNED_OPERATIONS.has(row)) return true;
  return UNSIGNED_OPERATIONS.has(row) || row.name.includes("pack") ? false : undefined;
}

export function spellOperation(operands: Operands): Spelt | undefined {
  const { inst, spelling } = operands;
  const { op: row, type } = inst;
  if (KEEPS_NAN.has(row)) return operands.verbatim(row.name);
  if (VERBATIM.has(row)) return operands.verbatim();
  if (CONVERSIONS.has(row)) return conversion(operands);
  if (row === op.umulHigh || row === op.smulHigh) return highProduct(operands);
  const operator =
    row === op.smod ? "%" : row === op.fune ? "!=" : INFIX_OPERATORS.get(UNORDERED_COMPARISONS.get(row) ?? row);
  const name = operator ?? PREFIX_OPERATORS.get(row) ?? FUNCTIONS.get(row);
  if (name === undefined) return composite(operands);
  const signed = wantedSign(inst, 0) ?? ownSign(inst);
  const args = inst.args.map((_, index) => {
    const wanted = wantedSign(inst, index);
    const isShift = wanted === undefined && isCount(inst, index);
    return isShift && !literalParts(inst.args[index]!)
      ? operands.at(index)
      : operands.signed(index, wanted ?? (isShift || signed));
  });
  const value = operator
    ? binary(spelling, inst, operator, args[0]!, args[1]!)
    : PREFIX_OPERATORS.has(row)
      ? prefix(name, args[0]!)
      : call(name, withScalars(name, args));
  return scalarOf(type).kind === "int"
    ? operands.result(value, SIGNED_RESULTS.has(row) || (signed && !row.name.includes("pack")))
    : value;
}

/** Where the sign makes no difference, it is that of the result, or of what is compared. */
function ownSign({ type, args }: Inst): boolean {
  const typed = scalarOf(type).kind === "int" && !args.some((arg) => scalarOf(arg.type).kind === "float");
  return scalarOf(typed ? type : (args.find((arg) => !literalParts(arg)) ?? args[0]!).type).signed;
}

function withScalars(name: string, args: Spelt[]): Expression[] {
  const indexes = SCALAR_OPERANDS[name] ?? [];
  const ordered =
    (name === "min" || name === "max") && (args[0]!.scalar || /^-?[\d.]+u?$/.test(args[0]!.text)) && !args[1]!.scalar
      ? args.toReversed()
      : args;
  const isPossible = indexes.every((index) => ordered[index]!.scalar);
  return ordered.map((arg, index) => (isPossible && indexes.includes(index) ? arg.scalar! : arg));
}

function binary(spelling: Spelling, inst: Inst, operator: string, x: Spelt, y: Spelt): Spelt {
  const { op: row, args } = inst;
  const { type } = args[0]!;
  const isOpposite = UNORDERED_COMPARISONS.has(row) && row !== op.fune;
  if (scalarOf(inst.type).kind === "bool") {
    if (type.kind !== "vector") {
      const test = infix(x, operator, y, scalarOf(type).kind !== "float" || row === op.foeq || row === op.fune);
      return isOpposite ? not(test) : test;
    }
    if (row === op.and || row === op.or)
      return call(
        "mix",
        row === op.and ? [spelling.zero(type), y, x] : [y, spelling.constant(type, new Array(type.count).fill(1)), x],
      );
    const test = call(VECTOR_COMPARISONS[operator]!, [x, y]);
    return isOpposite ? call("not", [test]) : test;
  }
  // A vector cannot be the count of a scalar's shift.
  const left = y.scalar || isCount(inst, 1) ? x : (x.scalar ?? x);
  const right = y.scalar ?? y;
  if (operator === "+" && /^-[\d.]+u?$/.test(right.text)) return infix(left, "-", atom(right.text.slice(1)));
  if (ASSOCIATIVE.has(operator) && right.operator === operator)
    return { ...chained(left, operator, right), commutes: true };
  const savesParentheses =
    !bindsTighter(right.operator, operator, false) &&
    bindsTighter(right.operator, operator, true) &&
    bindsTighter(left.operator, operator, false);
  const value = row.commutative && savesParentheses ? infix(right, operator, left) : infix(left, operator, right);
  return { ...value, commutes: row.commutative };
}

function chained(left: Expression, operator: string, right: Expression): Expression {
  if (right.operator !== operator) return infix(left, operator, right);
  return chained(chained(left, operator, right.operands![0]), operator, right.operands![1]);
}

function conversion(operands: Operands): Spelt {
  const { inst, spelling } = operands;
  const { op: row, type } = inst;
  const narrows = scalarOf(type).kind === "int" && scalarOf(type).bits < scalarOf(operands.typeAt(0)).bits;
  const sign = narrows ? undefined : wantedSign(inst, 0);
  const value = sign === undefined ? operands.at(0) : operands.signed(0, sign);
  if (row !== op.ftos && row !== op.ftou) return call(spelling.type(type), [value]);
  return operands.result(call(spelling.type(integersLike(type, row === op.ftos)), [value]), row === op.ftos);
}

function highProduct(operands: Operands): Spelt {
  const { inst, spelling } = operands;
  const signed = inst.op === op.smulHigh;
  const { bits } = scalarOf(inst.type);
  const name = spelling.type(integersLike(inst.type, signed));
  const wider = (): string => spelling.type(shapedLike(inst.type, intType(32, signed)));
  const body =
    bits < 32
      ? `return ${name}(${wider()}(a) * ${wider()}(b) >> ${bits});`
      : bits === 32
        ? `${name} high, low; ${signed ? "i" : "u"}mulExtended(a, b, high, low); return high;`
        : wideProduct(spelling.type(integersLike(inst.type)), name, signed);
  spelling.helpers.add(`${name} mulHigh(${name} a, ${name} b) { ${body} }`);
  return operands.result(call("mulHigh", [operands.signed(0, signed), operands.signed(1, signed)]), signed);
}

/** Long multiplication in halves. A negative factor counts 2^64 too much, which the high half then has to lose. */
function wideProduct(unsigned: string, result: string, signed: boolean): string {
  const halves = `${unsigned} x = ${unsigned}(a), y = ${unsigned}(b), m = ${unsigned}(0xffffffffu)`;
  const middle = "p = (x >> 32) * (y & m) + ((x & m) * (y & m) >> 32), q = (x & m) * (y >> 32) + (p & m)";
  const high = `${result}((x >> 32) * (y >> 32) + (p >> 32) + (q >> 32))`;
  return `${halves}, ${middle}; return ${high}${signed ? " - (a >> 63 & b) - (b >> 63 & a)" : ""};`;
}

function composite(operands: Operands): Spelt | undefined {
  const { inst, spelling } = operands;
  const { type } = inst;
  const x = operands.at(0);
  const like = (index: number): Type => shapedLike(operands.typeAt(index), scalarOf(type));
  const fromFirst = (value: Expression): Spelt =>
    spelling.signed(value, shapedLike(type, scalarOf(operands.typeAt(0))), type);
  switch (inst.op) {
    case op.not:
      return type.kind === "vector" ? call("not", [x]) : not(x);
    case op.copy:
      return operands.as(0, type);
    case op.select:
      return select(operands);
    case op.construct: {
      const parts = literalParts(inst);
      if (parts) return spelling.constant(type, parts);
      if (type.kind !== "vector" && type.kind !== "matrix")
        return call(
          spelling.type(type),
          inst.args.map((_, index) => operands.as(index, memberType(type, index)!)),
        );
      return call(spelling.type(type), operands.all);
    }
    case glslOp.splat:
      return spelling.splat(type, operands.as(0, like(0)));
    case glslOp.pick:
      return fromFirst(channels(inst.args[0]!, x, glslOp.pick.of(inst)));
    case glslOp.copySign: {
      const name = spelling.type(type);
      const [magnitude, sign] = ["floatBitsToUint(x) & 0x7fffffffu", "floatBitsToUint(sign_) & 0x80000000u"];
      spelling.helpers.add(
        `${name} copySign(${name} x, ${name} sign_) { return uintBitsToFloat((${magnitude}) | (${sign})); }`,
      );
      return call("copySign", operands.all);
    }
    case op.extractDynamic:
      return fromFirst(postfix(x, `[${operands.at(1).text}]`));
    case op.bitcast:
      return reinterpret(spelling, x, operands.typeAt(0), type);
    case op.pack64:
      return reinterpret(spelling, call("uvec2", operands.all), vectorType(U32, 2), type);
    case op.high32:
      return call(spelling.type(type), [infix(operands.as(0, U64), ">>", atom("32"))]);
    case op.frexp: {
      const [float, exponent] = (type as StructType).members.map((member) => member.type) as [Type, Type];
      const [pair, whole] = [spelling.type(type), spelling.type(integersLike(exponent, true))];
      const body = `${whole} e; ${spelling.type(float)} m = frexp(x, e); return ${pair}(m, e);`;
      const name = `splitFloat_${pair}`;
      spelling.helpers.add(`${pair} ${name}(${spelling.type(float)} x) { ${body} }`);
      return call(name, [x]);
    }
    default:
      return undefined;
  }
}

/** A texel's components are colours. */
export function channels(vector: Inst, value: Expression, components: readonly number[]): Expression {
  const isTexel = classOf(vector.op.spirv) === "Image" && partCount(vector.type) === 4;
  return isTexel
    ? postfix(value, `.${components.map((index) => "rgba"[index]).join("")}`)
    : swizzled(value, components);
}

function select(operands: Operands): Spelt {
  const { type } = operands.inst;
  const condition = operands.at(0);
  const [whenTrue, whenFalse] = [operands.as(1, type), operands.as(2, type)];
  if (operands.typeAt(0).kind === "vector") return call("mix", [whenFalse, whenTrue, condition]);
  const [one, zero] = [1, 2].map((index) => operands.at(index).text.replace(/(\.0|u)$/, ""));
  if (one === "1" && zero === "0") return call(operands.spelling.type(type), [condition]);
  const isNegated = condition.opposite !== undefined && condition.text.startsWith("!");
  const [test, first, second] = isNegated ? [not(condition), whenFalse, whenTrue] : [condition, whenTrue, whenFalse];
  const plain = ({ text, operator }: Expression): string => (operator === "?" ? `(${text})` : text);
  return { text: `${plain(test)} ? ${plain(first)} : ${second.text}`, operator: "?" };
}

/** By way of unsigned integers, where the components change their width. */
function reinterpret(spelling: Spelling, value: Spelt, from: Type, to: Type): Spelt {
  if (from.kind === "pointer" || to.kind === "pointer") {
    if (from.kind === "vector" || to.kind === "vector") spelling.needing("EXT_buffer_reference_uvec2", null);
    return call(spelling.type(to), [value]);
  }
  const [source, target] = [scalarOf(from), scalarOf(to)];
  if (source.bits === target.bits)
    return source.kind === target.kind ? spelling.signed(value, from, to) : spelling.bitCast(value, source, target);
  if (to === HALVES && from === U32)
    return call(spelling.needing("EXT_shader_explicit_arithmetic_types_float16", "unpackFloat2x16"), [value]);
  if (from === HALVES && to === U32) return call("packFloat2x16", [value]);
  const [words, others] = [integersLike(from), integersLike(to)];
  const bits = reinterpret(spelling, value, from, words);
  const regrouped =
    to.kind !== "vector" && (source.bits > 8 || target.bits < 64)
      ? call(`pack${target.bits}`, [bits])
      : from.kind !== "vector" && partCount(to) <= 4
        ? call(`unpack${target.bits}`, [bits])
        : call(
            spelling.instruction(`OpBitcast_${spelling.type(others)}`, `id = ${op.bitcast.spirv}`, others, [
              spelling.type(words),
            ]),
            [bits],
          );
  for (const type of [words, others]) spelling.type(type);
  return reinterpret(spelling, regrouped, others, to);
}

/** glslang 12 has no extension for these. */
export function integerDot({ spelling, inst, all }: Operands, opcode: number): Spelt {
  const { type } = inst.args[0]!;
  const isPacked = type.kind !== "vector";
  const isOfBytes = scalarOf(type).bits === 8 && partCount(type) === 4;
  const inputs = Capability[`DotProductInput${isPacked ? "4x8BitPacked" : isOfBytes ? "4x8Bit" : "All"}`];
  const id = `extensions = ["SPV_KHR_integer_dot_product"], capabilities = [${Capability.DotProduct}, ${inputs}], id = ${opcode}`;
  const parameters = [...inst.args.map((arg) => spelling.type(arg.type)), ...(isPacked ? ["spirv_literal int"] : [])];
  const name = spelling.instruction(`${opcodeName(opcode)}_${spelling.type(inst.type)}`, id, inst.type, parameters);
  return call(name, isPacked ? [...all, atom("0")] : all);
}
