/**
 * Random GLSL expressions whose value the language defines exactly: no shift is out of range, no divisor is zero, and
 * floats stay far from overflow and from denormals.
 */
import type { Random } from "../random.js";

/** What a program may use beyond integer arithmetic and control flow. */
export interface Features {
  /** Float arithmetic, comparisons and conversions, all `precise`. */
  floats: boolean;
  /** Buffer loads and stores, an indexed private array, shared memory behind a barrier, and atomics. */
  memory: boolean;
  /** Functions with `inout` parameters and early returns. */
  calls: boolean;
  /** No float operation rounds, so neither fusing nor reordering changes a result. WGSL cannot forbid either. */
  exactFloats?: boolean;
}

export const INPUT_WORDS = 256;
/** Words of the results that each invocation owns. The first takes its final hash. */
export const OWN_WORDS = 4;
export const PRIVATE_WORDS = 8;

/** Every function has these variables. */
export const DIVERGENT = ["a", "b", "c"];
/** They start alike in a workgroup and are given only such values, so that compilers keep them in scalar registers. */
export const UNIFORM = ["u", "v"];
export const FLOATS = ["x", "y"];

export class Expressions {
  /** The counters of the enclosing loops. */
  readonly counters: string[] = [];

  constructor(
    private readonly random: Random,
    private readonly features: Features,
  ) {}

  constant(): string {
    const { random } = this;
    return `${random.chance(0.6) ? random.between(1, 64) : random.word()}u`;
  }

  integer(uniform: boolean, depth = 2): string {
    if (depth === 0) return this.operand(uniform);
    const { random, features } = this;
    const next = (): string => this.integer(uniform, random.between(0, depth - 1));
    const memory = features.memory && !uniform ? 1 : 0;
    return random.choose([
      [8, () => `(${next()} ${random.pick(["+", "-", "*", "^", "+", "^", "&", "|"])} ${next()})`],
      [2, () => `(${next()} ${random.pick(["<<", ">>"])} ${random.between(1, 15)}u)`],
      [1, () => `(${next()} ${random.pick(["<<", ">>"])} (${next()} & 15u))`],
      [0.5, () => `uint(int(${next()}) >> ${random.between(1, 31)})`],
      [1, () => `${random.pick(["min", "max"])}(${next()}, ${next()})`],
      [0.5, () => `uint(${random.pick(["min", "max"])}(int(${next()}), int(${next()})))`],
      [0.5, () => `uint(${random.pick(["bitCount", "findMSB", "findLSB", "bitfieldReverse"])}(${next()}))`],
      [0.5, () => `bitfieldExtract(${next()}, ${random.between(0, 16)}, ${random.between(1, 15)})`],
      [0.5, () => `(${next()} ${random.pick(["/", "%"])} ${random.between(3, 1000)}u)`],
      [0.2, () => `(${next()} ${random.pick(["/", "%"])} (${next()} >> 12u | 1u))`],
      [1, () => `(${this.condition(uniform, 0)} ? ${next()} : ${next()})`],
      [features.memory ? 1.5 : 0, () => `inputs[${next()} & ${INPUT_WORDS - 1}u]`],
      [memory * 1.5, () => this.ownPlace(next())],
      [memory * 0.5, () => `posted[${next()} % gl_WorkGroupSize.x]`],
      [features.floats && !uniform ? 1.5 : 0, () => `uint(int(${random.pick(FLOATS)} * 256.0))`],
    ]);
  }

  /** A word of memory that no other invocation touches. */
  ownPlace(index: string): string {
    return this.random.pick([
      `results[gl_GlobalInvocationID.x * ${OWN_WORDS}u + 1u + ${index} % ${OWN_WORDS - 1}u]`,
      `notes[${index} & ${PRIVATE_WORDS - 1}u]`,
      "kept[gl_LocalInvocationID.x]",
    ]);
  }

  private operand(uniform: boolean): string {
    const { random, counters } = this;
    return random.choose([
      [uniform ? 0 : 6, () => random.pick(DIVERGENT)],
      [uniform ? 5 : 1, () => random.pick(UNIFORM)],
      [counters.length > 0 ? 1 : 0, () => random.pick(counters)],
      [2, () => this.constant()],
    ]);
  }

  /** An integer whose low bits are well mixed, and which no compiler can fold. */
  scrambled(uniform: boolean): string {
    const { random } = this;
    const variable = random.pick(uniform ? UNIFORM : DIVERGENT);
    const mixed = random.chance(0.5) ? variable : `(${variable} + ${this.integer(uniform, 1)})`;
    return `(${mixed} >> ${random.between(0, 9)}u)`;
  }

  condition(uniform: boolean, depth = 1): string {
    const { random } = this;
    const next = (): string => this.condition(uniform || random.chance(0.25), depth - 1);
    const variable = (): string => random.pick(uniform ? UNIFORM : DIVERGENT);
    const order = (): string => random.pick(["<", "<=", ">", ">="]);
    return random.choose([
      [5, () => `(${this.scrambled(uniform)} & ${random.pick([1, 1, 3, 7])}u) ${random.pick(["==", "!="])} 0u`],
      [2, () => `${variable()} ${order()} ${this.integer(uniform, 1)}`],
      [1, () => `int(${variable()}) ${order()} int(${this.integer(uniform, 1)})`],
      [uniform ? 0 : 0.5, () => `gl_LocalInvocationID.x ${order()} ${random.between(1, 70)}u`],
      [uniform ? 0 : 1, () => random.pick(["flag", "!flag"])],
      [this.features.floats && !uniform ? 2 : 0, () => `${random.pick(FLOATS)} ${order()} ${this.floatOperand()}`],
      [depth > 0 ? 2 : 0, () => `(${next()}) ${random.pick(["&&", "||", "^^"])} (${next()})`],
    ]);
  }

  /** A float to store: a multiple of 1/256 within ±1024. The rounding is coarse enough to need no tolerance. */
  storedFloat(): string {
    // Operands have 11 bits and only they are multiplied, so a sum of two products fits in a float.
    if (this.features.exactFloats) return `floor(clamp(${this.float(2)}, -64.0, 64.0) * 16.0) * 0.0625`;
    return `floor(clamp(${this.float(2)}, -1024.0, 1024.0) * 256.0) * 0.00390625`;
  }

  private float(depth: number): string {
    if (depth === 0) return this.floatOperand();
    const { random } = this;
    const next = (): string => this.float(random.between(0, depth - 1));
    const operators = this.features.exactFloats && depth > 1 ? ["+", "-"] : ["+", "-", "*"];
    return random.choose([
      [6, () => `(${next()} ${random.pick(operators)} ${next()})`],
      [1, () => `${random.pick(["min", "max"])}(${next()}, ${next()})`],
      [1.5, () => `${random.pick(["abs", "floor", "ceil", "trunc", "roundEven", "-"])}(${this.floatOperand()})`],
      [0.5, () => `fract(${this.floatOperand()})`],
      [0.5, () => `clamp(${next()}, 0.0, 1.0)`],
      [1.5, () => `(float(${this.scrambled(false)} & 1023u) * 0.0625 - 32.0)`],
      [0.5, () => `(${this.condition(false, 0)} ? ${next()} : ${next()})`],
    ]);
  }

  private floatOperand(): string {
    const { random } = this;
    return random.chance(0.7) ? random.pick(FLOATS) : `(${(random.between(-64, 64) / 16).toFixed(4)})`;
  }
}
