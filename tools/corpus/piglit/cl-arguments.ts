/** The `arg_in:` and `arg_out:` lines of piglit's OpenCL tests: their data, and the check of a result against it. */
import { floatReader, floatWriter } from "../../../src/ir/bits.js";
import { piglitAccepts } from "./cl-probes.js";

interface ScalarType {
  bytes: 1 | 2 | 4 | 8;
  kind: "signed" | "unsigned" | "float";
}

const SCALAR_TYPES: Record<string, ScalarType> = {
  char: { bytes: 1, kind: "signed" },
  uchar: { bytes: 1, kind: "unsigned" },
  short: { bytes: 2, kind: "signed" },
  ushort: { bytes: 2, kind: "unsigned" },
  int: { bytes: 4, kind: "signed" },
  uint: { bytes: 4, kind: "unsigned" },
  long: { bytes: 8, kind: "signed" },
  ulong: { bytes: 8, kind: "unsigned" },
  half: { bytes: 2, kind: "float" },
  float: { bytes: 4, kind: "float" },
  double: { bytes: 8, kind: "float" },
};

export interface ClArgument {
  index: number;
  /** `null` is a buffer given as NULL: a null pointer, or local memory of that size. */
  kind: "value" | "buffer" | "null" | "image" | "sampler";
  bytes: Uint8Array;
  scalar: ScalarType;
  /** Components of the vector type. Three take the room of four. */
  width: number;
  tolerance: { amount: number; inUlps: boolean };
  /** An image's or sampler's `name value` pairs. */
  properties: Record<string, string>;
}

export function parseClArgument(line: string): ClArgument {
  const properties: Record<string, string> = {};
  const plain = line.replace(/\b(image_\w+|normalized_coords|\w+_mode)\s+(\S+)/g, (_, name: string, value: string) => {
    properties[name] = value;
    return "";
  });
  const [data = "", tolerance = "0"] = plain.split(/\btolerance\b/);
  const parts = /^(\d+)\s+(buffer|image|sampler)?\s*(?:([a-z]+)(\d*)(?:\[(\d+)\])?)?(.*)$/s.exec(data.trim());
  const scalar = SCALAR_TYPES[parts?.[3] ?? "int"];
  if (!parts || !scalar) throw new Error(`Cannot read the argument "${line}".`);
  const width = Number(parts[4] || 1);
  const values = parts[6]!.split(/\s+/).filter((word) => word !== "" && word !== "repeat");
  const kind = values[0] === "NULL" ? "null" : ((parts[2] ?? "value") as ClArgument["kind"]);
  const count = kind === "image" ? values.length / width : Number(parts[5] ?? 1);
  return {
    index: Number(parts[1]),
    kind,
    bytes: pack(kind === "null" ? [] : values, scalar, width, count),
    scalar,
    width,
    tolerance: { amount: Number.parseFloat(tolerance), inUlps: tolerance.includes("ulp") },
    properties,
  };
}

function byteOffset(component: number, scalar: ScalarType, width: number): number {
  return (width === 3 ? component + Math.floor(component / 3) : component) * scalar.bytes;
}

/** Repeats the values until `count` vectors are full. */
function pack(values: readonly string[], scalar: ScalarType, width: number, count: number): Uint8Array {
  const bytes = new Uint8Array(byteOffset(count * width, scalar, width));
  if (values.length === 0) return bytes;
  const patterns = values.map((text) => (scalar.kind === "float" ? floatBits(text, scalar) : parseWhole(text)));
  for (let component = 0; component < count * width; component++) {
    const start = byteOffset(component, scalar, width);
    const bits = patterns[component % patterns.length]!;
    for (let byte = 0; byte < scalar.bytes; byte++) bytes[start + byte] = Number((bits >> BigInt(8 * byte)) & 0xffn);
  }
  return bytes;
}

/** As C's `strtoll` with base 0. */
function parseWhole(text: string): bigint {
  const magnitude = BigInt(text.replace(/^[-+]/, "").replace(/^0(?=\d)/, "0o"));
  return text.startsWith("-") ? -magnitude : magnitude;
}

/** As C's `strtod`. */
export function parseReal(text: string): number {
  const sign = text.startsWith("-") ? -1 : 1;
  const digits = text.replace(/^[-+]/, "").toLowerCase();
  if (digits.startsWith("inf")) return sign * Number.POSITIVE_INFINITY;
  const hex = /^0x([\da-f]*)\.?([\da-f]*)(?:p([-+]?\d+))?/.exec(digits);
  if (!hex) return sign * Number.parseFloat(digits);
  const mantissa = Number.parseInt(hex[1]! + hex[2]!, 16) / 16 ** hex[2]!.length;
  return sign * mantissa * 2 ** Number(hex[3] ?? 0);
}

/** The sign is set apart, since JavaScript drops a NaN's. */
function floatBits(text: string, { bytes }: ScalarType): bigint {
  const sign = BigInt(text.startsWith("-")) << BigInt(8 * bytes - 1);
  const value = Math.abs(parseReal(text));
  return sign | BigInt.asUintN(8 * bytes - 1, BigInt(floatWriter(8 * bytes)(value)));
}

function bitsAt(bytes: Uint8Array, offset: number, scalar: ScalarType): bigint {
  return bytes.subarray(offset, offset + scalar.bytes).reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
}

function numberOf(bits: bigint, { bytes, kind }: ScalarType): number | bigint {
  if (kind === "float") return floatReader(8 * bytes)(bytes === 8 ? bits : Number(bits));
  return kind === "signed" ? BigInt.asIntN(8 * bytes, bits) : bits;
}

/** The gap between floats of this type around `value`. */
function ulp(value: number, { bytes }: ScalarType): number {
  const [fractionBits, minExponent] = bytes === 2 ? [10, -14] : bytes === 4 ? [23, -126] : [52, -1022];
  return 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), minExponent) - fractionBits);
}

/**
 * `piglit` is the verdict of piglit's own tester, which takes any number in place of a NaN or an infinity. It does not
 * check a float that has an absolute tolerance at all, so there this rule is `stated`.
 * `stated` holds a result to the letter of the test.
 */
export type Rule = "piglit" | "stated";

/** Whether an output has a tolerance in ulps, a NaN or an infinity. */
export function rulesMayDiffer({ bytes, scalar, tolerance }: ClArgument): boolean {
  if (scalar.kind !== "float") return false;
  for (let offset = 0; offset < bytes.length; offset += scalar.bytes) {
    if (!Number.isFinite(numberOf(bitsAt(bytes, offset, scalar), scalar))) return true;
  }
  return tolerance.inUlps && tolerance.amount > 0;
}

/** The first component of `actual` that is not as `expected` says, in words. */
export function clMismatch(expected: ClArgument, actual: Uint8Array, rule: Rule): string | undefined {
  const { scalar, width, tolerance } = expected;
  if (actual.length < expected.bytes.length) return `argument ${expected.index} has only ${actual.length} bytes`;
  const byPiglit = rule === "piglit" && scalar.kind === "float" && (tolerance.inUlps || tolerance.amount === 0);
  for (let component = 0; byteOffset(component, scalar, width) < expected.bytes.length; component++) {
    const bits = [expected.bytes, actual].map((bytes) => bitsAt(bytes, byteOffset(component, scalar, width), scalar));
    const [wanted, found] = bits.map((each) => numberOf(each, scalar)) as [number | bigint, number | bigint];
    if (wanted === found || Object.is(wanted, found)) continue;
    const [stated, given] = (scalar.bytes === 2 ? bits : [wanted, found]).map(Number);
    if (byPiglit && piglitAccepts(scalar.bytes as 2 | 4 | 8, given!, stated!, tolerance.amount)) continue;
    if (!byPiglit && isWithin(wanted, found, expected)) continue;
    return `argument ${expected.index}[${component}] is ${found}, not ${wanted}`;
  }
  return undefined;
}

function isWithin(wanted: number | bigint, found: number | bigint, { scalar, tolerance }: ClArgument): boolean {
  const error = typeof wanted === "bigint" ? Number(wanted - BigInt(found)) : wanted - Number(found);
  const unit = tolerance.inUlps ? ulp(Number(wanted), scalar) : 1;
  return Number.isFinite(error) && Math.abs(error) <= tolerance.amount * unit;
}
