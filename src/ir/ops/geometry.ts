/** Operations on whole vectors and matrices of floats. They are evaluated in doubles and rounded at the end. */
import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { floatReader, floatWriter, type Value } from "../bits.js";
import { family, type OpRow, row } from "../op.js";
import { scalarOf, type Type } from "../types.js";

type Vector = readonly number[];
/** A list of columns. */
type Matrix = readonly Vector[];
type Numbers = number | readonly Numbers[];

/** A scalar is read as a vector of one, which is how these operations take it. */
function read(value: Value, type: Type): Numbers {
  const toNumber = floatReader(scalarOf(type).bits);
  const convert = (part: Value): Numbers => (typeof part === "object" ? part.map(convert) : toNumber(part));
  return convert(typeof value === "object" ? value : [value]);
}

function write(numbers: Numbers, type: Type): Value {
  const toBits = floatWriter(scalarOf(type).bits);
  const convert = (part: Numbers): Value => (typeof part === "object" ? part.map(convert) : toBits(part));
  return convert(type.kind === "float" && typeof numbers === "object" ? numbers[0]! : numbers);
}

function onNumbers<Args extends Numbers[]>(type: string, meaning: (...args: Args) => Numbers): OpRow {
  return {
    type,
    evaluate: (args, inst) => {
      const numbers = args.map((value, index) => read(value, inst.args[index]!.type));
      return write(meaning(...(numbers as Args)), inst.type);
    },
  };
}

const dot = (a: Vector, b: Vector): number => a.reduce((sum, part, index) => sum + part * b[index]!, -0);
const scale = (a: Vector, factor: number): Vector => a.map((part) => part * factor);
const subtract = (a: Vector, b: Vector): Vector => a.map((part, index) => part - b[index]!);
const length = (a: Vector): number => Math.sqrt(dot(a, a));
const distance = (a: Vector, b: Vector): number => length(subtract(a, b));
const normalize = (a: Vector): Vector => scale(a, 1 / length(a));
const cross = (a: Vector, b: Vector): Vector =>
  [1, 2, 0].map((next) => a[next]! * b[(next + 1) % 3]! - b[next]! * a[(next + 1) % 3]!);
const faceForward = (normal: Vector, incident: Vector, reference: Vector): Vector =>
  scale(normal, dot(reference, incident) < 0 ? 1 : -1);
const reflect = (incident: Vector, normal: Vector): Vector =>
  subtract(incident, scale(normal, 2 * dot(normal, incident)));

function refract(incident: Vector, normal: Vector, [ratio = 0]: Vector): Vector {
  const cosine = dot(normal, incident);
  const k = 1 - ratio * ratio * (1 - cosine * cosine);
  if (k < 0) return incident.map(() => 0);
  return subtract(scale(incident, ratio), scale(normal, ratio * cosine + Math.sqrt(k)));
}

const transpose = (m: Matrix): Matrix => m[0]!.map((_, index) => m.map((column) => column[index]!));
const vectorTimesScalar = (a: Vector, factor: Vector): Vector => scale(a, factor[0]!);
const matrixTimesScalar = (m: Matrix, factor: Vector): Matrix => m.map((column) => scale(column, factor[0]!));
const vectorTimesMatrix = (a: Vector, m: Matrix): Vector => m.map((column) => dot(a, column));
const matrixTimesVector = (m: Matrix, a: Vector): Vector => vectorTimesMatrix(a, transpose(m));
const matrixTimesMatrix = (m: Matrix, n: Matrix): Matrix => n.map((column) => matrixTimesVector(m, column));
const outerProduct = (a: Vector, b: Vector): Matrix => b.map((factor) => scale(a, factor));

function cofactor(m: Matrix, column: number, line: number): number {
  const minor = m.toSpliced(column, 1).map((rest) => rest.toSpliced(line, 1));
  return (column + line) % 2 === 0 ? determinant(minor) : -determinant(minor);
}

function determinant(m: Matrix): number {
  return m.length === 0 ? 1 : m.reduce((sum, column, index) => sum + column[0]! * cofactor(m, index, 0), 0);
}

function inverse(m: Matrix): Matrix {
  const whole = determinant(m);
  return m.map((_, column) => m.map((_, line) => cofactor(m, line, column) / whole));
}

export const geometryOps = family({
  dot: row({ ...onNumbers("float float -> given", dot), spirv: SpvOp.Dot }),
  length: row({ ...onNumbers("float -> given", length), glsl: GlslStd450.Length }),
  distance: row({ ...onNumbers("float float -> given", distance), glsl: GlslStd450.Distance }),
  normalize: row({ ...onNumbers("float -> same", normalize), glsl: GlslStd450.Normalize }),
  cross: row({ ...onNumbers("float float -> same", cross), glsl: GlslStd450.Cross }),
  faceForward: row({ ...onNumbers("float float float -> same", faceForward), glsl: GlslStd450.FaceForward }),
  reflect: row({ ...onNumbers("float float -> same", reflect), glsl: GlslStd450.Reflect }),
  refract: row({ ...onNumbers("float float float -> same", refract), glsl: GlslStd450.Refract }),

  vectorTimesScalar: row({ ...onNumbers("float float -> same", vectorTimesScalar), spirv: SpvOp.VectorTimesScalar }),
  matrixTimesScalar: row({ ...onNumbers("any float -> same", matrixTimesScalar), spirv: SpvOp.MatrixTimesScalar }),
  vectorTimesMatrix: row({ ...onNumbers("float any -> given", vectorTimesMatrix), spirv: SpvOp.VectorTimesMatrix }),
  matrixTimesVector: row({ ...onNumbers("any float -> given", matrixTimesVector), spirv: SpvOp.MatrixTimesVector }),
  matrixTimesMatrix: row({ ...onNumbers("any any -> given", matrixTimesMatrix), spirv: SpvOp.MatrixTimesMatrix }),
  outerProduct: row({ ...onNumbers("float float -> given", outerProduct), spirv: SpvOp.OuterProduct }),
  transpose: row({ ...onNumbers("any -> given", transpose), spirv: SpvOp.Transpose }),
  determinant: row({ ...onNumbers("any -> given", determinant), glsl: GlslStd450.Determinant }),
  matrixInverse: row({ ...onNumbers("any -> same", inverse), glsl: GlslStd450.MatrixInverse }),
});
