/** Random GLSL control flow. Every loop counts its turns, so every program ends. */
import type { Random } from "../random.js";
import { DIVERGENT, Expressions, type Features, FLOATS, UNIFORM } from "./expressions.js";

const MAX_DEPTH = 6;
const MAX_LOOP_DEPTH = 3;

/** Each atomic has a counter of its own, so the result does not depend on their order. */
export const ATOMICS = ["atomicAdd", "atomicXor", "atomicMax", "atomicOr"];

/** Where a statement stands. */
interface Place {
  depth: number;
  canBreak: boolean;
}

export interface FunctionSetting {
  features: Features;
  /** The functions that may be called. */
  callees: readonly string[];
  /** The statements that leave the function. */
  leave: readonly string[];
  /** About how many statements to write. */
  size: number;
  /** Starts with a loop around other flow, and has at least a call, a float and a store. */
  usesAll?: boolean;
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Writes the body of one function. */
export class BodyWriter {
  private readonly values: Expressions;
  private remaining: number;
  private loops = 0;
  /** The statements that `usesAll` still asks for. */
  private readonly owed: (() => string)[];

  constructor(
    private readonly random: Random,
    private readonly setting: FunctionSetting,
  ) {
    this.values = new Expressions(random, setting.features);
    this.remaining = setting.size;
    this.owed = setting.usesAll ? [() => this.call(), () => this.floatUpdate(), () => this.store()] : [];
  }

  write(): string[] {
    const lines: string[] = [];
    while (this.remaining > 0) lines.push(...this.statement({ depth: 0, canBreak: false }));
    return indent([...lines, ...this.owed.map((statement) => statement())]);
  }

  /** It starts by marking the hash, so that any wrong path shows in the result. */
  private block(place: Place): string[] {
    const lines = [`hash = hash * ${this.random.between(1, 40) * 2 + 1}u + ${this.values.constant()};`];
    const inside = { ...place, depth: place.depth + 1 };
    for (let count = this.random.between(1, 3); count > 0 && this.remaining > 0; count--) {
      lines.push(...this.statement(inside));
    }
    return indent(lines);
  }

  private statement(place: Place): string[] {
    const written = this.setting.size - this.remaining--;
    if (this.setting.usesAll && written === 0) return this.loop(place);
    const mayBeSimple = this.setting.usesAll && written === 1 ? 0 : 1;
    const nests = place.depth < MAX_DEPTH ? 1 : 0;
    return this.random.choose([
      [mayBeSimple * 5, () => [this.simpleStatement()]],
      [nests * 3, () => this.branch(place)],
      [this.values.counters.length < MAX_LOOP_DEPTH ? nests * 2 : 0, () => this.loop(place)],
      [nests * 0.6, () => this.selection(place)],
      [place.canBreak ? 3 : 0.4, () => this.guardedJump(place)],
    ]);
  }

  private simpleStatement(): string {
    const { random, values } = this;
    const { features, callees } = this.setting;
    if (this.owed.length > 0) return this.owed.splice(random.between(0, this.owed.length - 1), 1)[0]!();
    const update = (): string => random.pick(["+=", "^=", "-="]);
    const atomic = random.between(0, ATOMICS.length - 1);
    return random.choose([
      [5, () => `${random.pick(DIVERGENT)} ${update()} ${values.integer(false)};`],
      [1, () => `${random.pick(DIVERGENT)} = hash + ${values.integer(random.chance(0.3))};`],
      [2, () => `${random.pick(UNIFORM)} ${update()} ${values.integer(true)};`],
      [1, () => `flag = ${values.condition(random.chance(0.2))};`],
      [features.floats ? 4 : 0, () => this.floatUpdate()],
      [features.memory ? 3 : 0, () => this.store()],
      [
        features.memory ? 1 : 0,
        () => `${ATOMICS[atomic]}(counters[${atomic}], ${values.integer(random.chance(0.5))});`,
      ],
      [callees.length > 0 ? 2 : 0, () => this.call()],
    ]);
  }

  private floatUpdate(): string {
    return `${this.random.pick(FLOATS)} = ${this.values.storedFloat()};`;
  }

  private store(): string {
    const { values } = this;
    return `${values.ownPlace(values.scrambled(false))} = ${values.integer(false)};`;
  }

  private call(): string {
    return `hash += ${this.random.pick(this.setting.callees)}(${this.random.pick(DIVERGENT)}, b + c, u);`;
  }

  private condition(): string {
    return this.values.condition(this.random.chance(0.3));
  }

  private branch(place: Place): string[] {
    const lines = [`if (${this.condition()}) {`, ...this.block(place)];
    while (this.random.chance(0.15)) lines.push(`} else if (${this.condition()}) {`, ...this.block(place));
    if (this.random.chance(0.5)) lines.push("} else {", ...this.block(place));
    return [...lines, "}"];
  }

  private jump(place: Place): readonly string[] {
    return this.random.choose<readonly string[]>([
      [place.canBreak ? 3 : 0, () => ["break;"]],
      [this.values.counters.length > 0 ? 3 : 0, () => ["continue;"]],
      [1, () => this.setting.leave],
    ]);
  }

  private guardedJump(place: Place): string[] {
    const jump = this.jump(place);
    // Few invocations return early, or the rest of the program would go untested.
    const rarely = jump === this.setting.leave ? ` && (${this.values.scrambled(false)} & 3u) == 1u` : "";
    const head = `if ((${this.condition()})${rarely}) {`;
    return [head, ...(this.random.chance(0.5) ? this.block(place) : []), ...indent(jump), "}"];
  }

  private loop(place: Place): string[] {
    const { random, values } = this;
    const counter = `i${this.loops++}`;
    const limit = `limit${counter.slice(1)}`;
    const turns = random.chance(0.25) ? `${random.between(2, 5)}u` : `${values.scrambled(random.chance(0.4))} % 5u`;
    const alsoWhile = random.chance(0.25) ? ` && (${this.condition()})` : "";
    const test = `${counter} < ${limit}${alsoWhile}`;
    values.counters.push(counter);
    const body = this.block({ ...place, canBreak: true });
    values.counters.pop();
    const start = `uint ${counter} = 0u, ${limit} = ${turns};`;
    return random.pick([
      [`for (${start} ${test}; ${counter}++) {`, ...body, "}"],
      [start, `while (${test}) {`, `  ${counter}++;`, ...body, "}"],
      [start, "do {", `  ${counter}++;`, ...body, `} while (${test});`],
      [start, "for (;;) {", `  if (${counter}++ > ${limit}) break;`, ...body, "}"],
    ]);
  }

  /** A switch whose cases may fall through. */
  private selection(place: Place): string[] {
    const { random } = this;
    const count = random.between(2, 4);
    const labels = Array.from({ length: count }, (_, index) => `case ${index}u:`);
    if (random.chance(0.7)) labels.push("default:");
    const cases = labels.flatMap((label) => [
      label,
      ...this.block({ ...place, canBreak: true }),
      ...(random.chance(0.75) ? ["  break;"] : []),
    ]);
    return [`switch (${this.values.scrambled(random.chance(0.3))} % ${count + 1}u) {`, ...cases, "}"];
  }
}
