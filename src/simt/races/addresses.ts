/**
 * Takes an address apart, modulo 2^32, into what the thread's place decides, a constant, and terms.
 *
 *   4 × (localId + s) + 256   →   [0, 4, 8, …] + 256 + 4 × s
 */
import type { Loops } from "../../analysis/loops.js";
import { possibleBits } from "../../ir/identities/integer.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Block, Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import type { ScalarType } from "../../ir/types.js";
import { factorOf, rangeOf, type Span } from "../../resources/trace/ranges.js";
import { withoutConstant } from "../../resources/trace/tracer.js";
import { BUDGETS, overBudget } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import { ANY_WORD } from "./spans.js";
import type { Threads } from "./threads.js";
import type { Traffic } from "./traffic.js";

/** Says which value this is, the same for all that are computed alike. */
export interface Name {
  readonly id: number;
  /** The depth of the innermost loop in which it may change. It is -1 for what the dispatch and the workgroup's id decide. */
  readonly depth: number;
  span?: Span;
}

/** `factor` times a number. With a name, all lanes that make the access agree on that: `(value - start) / unit`. */
export type Term =
  | { readonly factor: number; readonly name: null; readonly range: Span }
  | {
      readonly factor: number;
      readonly name: Name;
      readonly value: Inst;
      readonly start?: Inst;
      readonly unit: number;
    };

/** With the pure operations, those that give the same wherever they stand. */
const REPEATABLE = new OpSet([op.scalarLoad, op.scalarBufferLoad]);
const KEEP_LOW_WORD = new OpSet([op.pack64, op.low32, op.sconvert, op.uconvert]);

export class Names {
  private readonly known = new Map<Inst | string, Name>();

  constructor(
    private readonly traffic: Traffic,
    readonly loops: Loops,
  ) {}

  /** Null for a value that may differ between the lanes that use it in a block. */
  at(value: Inst, block: Block): Name | null {
    if (this.traffic.knownUniformity?.isUniformAt(value, block) === false) return null;
    const name = this.of(value, 0);
    return name.depth < 0 || this.traffic.uniformity.isUniformAt(value, block) ? name : null;
  }

  /** The name of a counter's number of turns, if the lanes agree on it. */
  turnsAt(phi: Inst, step: Inst | null, block: Block): Name | null {
    const loop = this.loops.of(phi.block!)!;
    const isAgreed = (step && this.loops.contains(loop, block) && this.at(step, phi.block!)) || this.at(phi, block);
    return isAgreed && getOrMake(this.known, `turns ${phi.id}`, () => ({ id: -phi.id, depth: loop.depth }));
  }

  private of(value: Inst, level: number): Name {
    const { known, loops } = this;
    return getOrMake(known, value, () => {
      const { op: opcode, args, data, block, id } = value;
      const isPure = (opcode.effects === 0 || REPEATABLE.has(opcode)) && opcode !== op.phi && opcode !== op.waveId;
      if (!isPure || (typeof data === "object" && data !== null) || level > BUDGETS.raceAddressDepth) {
        return { id, depth: loops.irreducible ? Infinity : ((block && loops.of(block))?.depth ?? 0) };
      }
      if (block === null) return { id, depth: -1 };
      let [key, depth] = [`${opcode.index} ${(value.type as ScalarType).bits} ${data}`, -1];
      for (const arg of args) {
        const name = this.of(arg, level + 1);
        [key, depth] = [`${key} ${name.id}`, Math.max(depth, name.depth)];
      }
      return getOrMake(known, key, () => ({ id, depth }));
    });
  }
}

export class Sum {
  constant = 0;
  /** The factors of the values that have a table, and of the other values. */
  readonly tabled = new Map<Inst, number>();
  readonly values = new Map<Inst, number>();
  readonly terms: Term[] = [];
  private visited = 0;

  constructor(private readonly threads: Threads) {}

  add(value: Inst, factor: number): this {
    const { op: opcode, args, type } = value;
    const [x, y] = args as [Inst, Inst];
    if (opcode === op.constant) this.constant = (this.constant + Math.imul(wordOf(value), factor)) | 0;
    else if (type.kind !== "int" || type.bits < 32 || overBudget("raceAddressParts", ++this.visited))
      this.keep(value, factor);
    else if (opcode === op.iadd || (opcode === op.bitOr && type.bits === 32 && !(this.bitsOf(x) & this.bitsOf(y))))
      this.add(x, factor).add(y, factor);
    else if (opcode === op.isub) this.add(x, factor).add(y, -factor);
    else if (opcode === op.imul && y.op === op.constant) this.add(x, Math.imul(factor, wordOf(y)));
    else if (opcode === op.shl && y.op === op.constant && wordOf(y) >>> 0 < 32) this.add(x, factor << wordOf(y));
    else if (KEEP_LOW_WORD.has(opcode) && (x.type as ScalarType).bits >= 32) this.add(x, factor);
    else this.keep(value, factor);
    return this;
  }

  /** Turns the values into terms, as the lanes in a block see them. */
  expand(names: Names, block: Block): this {
    const { values, terms } = this;
    this.withRemainders();
    for (const [value, factor] of values) {
      values.delete(value);
      const isCounter = value.op === op.phi && value.block!.predecessors.some(({ id }) => id >= value.block!.id);
      const goesOn = this.visited < BUDGETS.raceAddressParts;
      if (factor === 0 || (goesOn && isCounter && this.addCounter(value, factor, names, block))) continue;
      const name = names.at(value, block);
      if (name) terms.push({ factor, name, value, unit: 1 });
      else if (!goesOn || isCounter || !(this.addEither(value, factor) || this.addLowBits(value, factor, names, block)))
        terms.push({
          factor,
          name,
          range: [rangeOf(value)[0], Math.min(rangeOf(value)[1], possibleBits(value) >>> 0)],
        });
    }
    return this;
  }

  /** A remainder's dividend must cancel before it is itself taken apart. */
  private withRemainders(): this {
    for (const [value, factor] of this.values)
      if (factor < 0 && this.addQuotient(value, factor)) this.values.delete(value);
    return this;
  }

  private keep(value: Inst, factor: number): void {
    const factors = this.threads.tableOf(value) ? this.tabled : this.values;
    factors.set(value, ((factors.get(value) ?? 0) + factor) | 0);
  }

  private bitsOf(value: Inst): number {
    if (value.op === op.isub) {
      const sum = new Sum(this.threads).add(value, 1).withRemainders();
      const [only, other] = sum.terms;
      const isRemainder = !other && only?.name === null && only.factor === 1 && sum.constant === 0;
      if (isRemainder && [...sum.values.values(), ...sum.tabled.values()].every((factor) => factor === 0))
        return -1 >>> Math.clz32(only.range[1]);
    }
    return (value.block && this.threads.tableOf(value))?.reduce((bits, word) => bits | word) ?? possibleBits(value);
  }

  /** Adds a value and some multiple of a step. */
  private addNear(value: Inst, factor: number, step: number, range: Span): boolean {
    if (step !== 0) this.terms.push({ factor: step, name: null, range });
    this.add(value, factor);
    return true;
  }

  /** i = phi(start, i + step) is start and a multiple of the step's lowest bit. */
  private addCounter(phi: Inst, factor: number, names: Names, block: Block): boolean {
    if (phi.args.length !== 2 || names.loops.irreducible) return false;
    const [start, next] = (phi.block!.predecessors[0]!.id < phi.block!.id ? phi.args : phi.args.toReversed()) as [
      Inst,
      Inst,
    ];
    const advanced = next.op === op.select && next.args[2] === phi ? next.args[1]! : next;
    if (advanced.op !== op.iadd || !advanced.args.includes(phi)) return false;
    const step = advanced.args[advanced.args[0] === phi ? 1 : 0]!;
    const unit = factorOf(
      step.op === op.constant ? wordOf(step) : (step.type as ScalarType).bits === 32 ? possibleBits(step) : 1,
    );
    const name = names.turnsAt(phi, advanced === next ? step : null, block);
    if (name === null) return this.addNear(start, factor, Math.imul(factor, unit), ANY_WORD);
    this.terms.push({ factor: Math.imul(factor, unit), name, value: phi, start, unit });
    this.add(start, factor);
    return true;
  }

  /** x or x + c. */
  private addEither({ op: opcode, args }: Inst, factor: number): boolean {
    if (opcode === op.phi ? args.length !== 2 : opcode !== op.select) return false;
    const [[base, constant], [other, further]] = [withoutConstant(args.at(-2)!), withoutConstant(args.at(-1)!)];
    return base === other && this.addNear(args.at(-2)!, factor, Math.imul(factor, further - constant), [0, 1]);
  }

  /** x mod 2^n is x less some multiple of that. Of an x that is not known, the remainder tells more. */
  private addLowBits({ op: opcode, type, args }: Inst, factor: number, names: Names, block: Block): boolean {
    const [x, mask, count] = args as [Inst, Inst?, Inst?];
    if (mask?.op !== op.constant || (type as ScalarType).bits !== 32) return false;
    const isField = opcode === op.ubfe && wordOf(mask) === 0 && count!.op === op.constant;
    const modulus = isField ? 2 ** wordOf(count!) : opcode === op.bitAnd ? wordOf(mask) + 1 : 0;
    if (modulus !== factorOf(modulus)) return false;
    const isKnown = [...new Sum(this.threads).add(x, 1).values.keys()].every(
      (each) => each.op === op.phi || names.at(each, block),
    );
    return isKnown && this.addNear(x, factor, Math.imul(-factor, modulus), [0, Math.floor(rangeOf(x)[1] / modulus)]);
  }

  /** `umulHigh(x, m) >> s` is x / d where its error is too small to show, and d times that is x less a remainder. */
  private addQuotient(value: Inst, factor: number): boolean {
    const shift = value.op === op.lshr && value.args[1]!.op === op.constant ? wordOf(value.args[1]!) & 31 : 0;
    const { op: opcode, args } = shift > 0 ? value.args[0]! : value;
    if (opcode !== op.umulHigh || args[1]!.op !== op.constant || typeof args[1]!.data !== "number" || !args[1]!.data)
      return false;
    const [scale, multiplier] = [1n << BigInt(32 + shift), BigInt(args[1]!.data)];
    const divisor = Number((scale + multiplier - 1n) / multiplier);
    const isExact = (BigInt(divisor) * multiplier - scale) * BigInt(rangeOf(args[0]!)[1]) < scale;
    return (
      isExact && factor % divisor === 0 && this.addNear(args[0]!, factor / divisor, -factor / divisor, [0, divisor - 1])
    );
  }
}

/** A 64-bit address as a pointer, a constant, and scaled words that can only add to those. */
export interface Floor {
  readonly base: Inst;
  readonly least: number;
  readonly isFixed: boolean;
}

export function floorOf(address: Inst): Floor | undefined {
  let [least, isFixed] = [0, true];
  const [parts, bases] = [[address], [] as Inst[]];
  for (const part of parts) {
    const [x, y] = part.args;
    const word = part.op === op.shl && y!.op === op.constant && wordOf(y!) >>> 0 <= 16 ? x! : part;
    if (part.op === op.constant) least += Number(BigInt.asIntN(64, part.data as bigint));
    else if (part.op === op.iadd && parts.length < BUDGETS.addressTerms) parts.push(x!, y!);
    else if (word.op === op.pack64 && hasBits(word.args[1]!, 0)) isFixed = false;
    else bases.push(part);
  }
  return bases.length === 1 ? { base: bases[0]!, least, isFixed } : undefined;
}

function wordOf({ data }: Inst): number {
  return typeof data === "bigint" ? Number(BigInt.asIntN(32, data)) : (data as number) | 0;
}
