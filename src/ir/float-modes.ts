/** How a function's float arithmetic treats denormals and rounds, for each width, by the names of SPIR-V's modes. */
import { ExecutionMode } from "../spirv-binary/enums.js";
import { byRow } from "../support/memo.js";
import type { Scalar } from "./bits.js";
import type { Inst } from "./inst.js";
import type { Annotation } from "./module.js";
import type { Op, ScalarFunction } from "./op.js";
import { BOOL, F32, scalarOf, type Type, U32, VOID } from "./types.js";

export const FLOAT_WIDTHS = [16, 32, 64] as const;
export type FloatWidth = (typeof FLOAT_WIDTHS)[number];

export const DENORMAL_MODES = ["DenormPreserve", "DenormFlushToZero"] as const;
export const ROUNDING_MODES = ["RoundingModeRTE", "RoundingModeRTZ"] as const;
export type DenormalMode = (typeof DENORMAL_MODES)[number];
export type RoundingMode = (typeof ROUNDING_MODES)[number];

/** A width that is absent may be treated either way. */
export type ByWidth<Mode> = Readonly<Partial<Record<number, Mode>>>;

export interface FloatModes {
  readonly denormals: ByWidth<DenormalMode>;
  readonly rounding: ByWidth<RoundingMode>;
}

export const ANY_FLOAT_MODES: FloatModes = { denormals: {}, rounding: {} };

export function byWidth<Mode>(modeOf: (bits: FloatWidth) => Mode | undefined): ByWidth<Mode> {
  return { 16: modeOf(16), 32: modeOf(32), 64: modeOf(64) };
}

/** Those that an entry point declares. */
export function declaredFloatModes(modes: readonly Annotation[]): FloatModes {
  const among = <Mode extends DenormalMode | RoundingMode>(names: readonly Mode[]): ByWidth<Mode> =>
    byWidth((bits) =>
      names.find((name) => modes.some(({ kind, operands }) => kind === ExecutionMode[name] && operands[0] === bits)),
    );
  return { denormals: among(DENORMAL_MODES), rounding: among(ROUNDING_MODES) };
}

const ON_BITS: ReadonlySet<string> = new Set(["select", "copy", "fneg", "fabs", "isNan", "isInf"]);

/** Whether the modes bear on the floats that an operation takes and gives. */
export function obeysFloatModes(opcode: Op): boolean {
  return opcode.scalar !== undefined && !ON_BITS.has(opcode.name);
}

/** The width of a float or of a vector's floats, and else 0. */
export function floatWidthOf(type: Type): number {
  if (type === F32) return 32;
  if (type === U32 || type === BOOL || type === VOID) return 0;
  const scalar = type.kind === "vector" ? type.element : type;
  return scalar.kind === "float" ? scalar.bits : 0;
}

/** By width: the bits of the exponent, and that of the sign. */
export const FLOAT_FIELDS: Readonly<Record<number, { exponent: bigint; sign: bigint }>> = {
  16: { exponent: 0x7c00n, sign: 1n << 15n },
  32: { exponent: 0xffn << 23n, sign: 1n << 31n },
  64: { exponent: 0x7ffn << 52n, sign: 1n << 63n },
};

function flusherOf({ denormals }: FloatModes, type: Type | undefined): ((bits: Scalar) => Scalar) | undefined {
  const width = type ? floatWidthOf(type) : 0;
  if (denormals[width] !== "DenormFlushToZero") return undefined;
  const { exponent, sign } = FLOAT_FIELDS[width]!;
  if (width === 64) return (bits) => ((bits as bigint) & exponent ? bits : (bits as bigint) & sign);
  const [exponentBits, signBit] = [Number(exponent), Number(sign)];
  return (bits) => ((bits as number) & exponentBits ? bits : ((bits as number) & signBit) >>> 0);
}

const onWords = byRow((opcode: Op) => opcode.scalar!(U32, U32));
const testOfWords = byRow((opcode: Op) => opcode.scalar!(U32, BOOL));
const same = (bits: Scalar): Scalar => bits;

/** The meaning of a componentwise operation. Null where it rounds toward zero, which the rows cannot. */
export function meaningUnder(modes: FloatModes, opcode: Op, args: readonly Inst[], type: Type): ScalarFunction | null {
  const from = args[0]!.type;
  if (from === U32 && (type === U32 || type === BOOL)) return (type === U32 ? onWords : testOfWords)(opcode);
  const meaning = opcode.scalar!(scalarOf(from), scalarOf(type));
  if (floatWidthOf(type) + floatWidthOf(args[0]!.type) === 0 || !obeysFloatModes(opcode)) return meaning;
  if (modes.rounding[floatWidthOf(type)] === "RoundingModeRTZ") return null;
  const flushers = [type, args[0]?.type, args[1]?.type, args[2]?.type].map((each) => flusherOf(modes, each));
  if (!flushers.some(Boolean)) return meaning;
  const [result = same, first = same, second = same, third = same] = flushers;
  return (a, b, c, d) => result(meaning(first(a), second(b), third(c), d));
}
