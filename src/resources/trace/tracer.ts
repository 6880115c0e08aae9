/**
 * Finds the origin of a value: how a host could compute it from the guest's state before the draw.
 *
 *   scalarLoad(pack64(userData 2, 0x8000) + 0x20)[1]   →   load(low: s2, high: 0x8000, offset: 0x24)
 */
import type { HostWord, OriginOperator } from "../../host/origins.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isScalar, U64 } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { IdTable } from "../../support/tables.js";
import type { OriginTable, Pointer } from "./origin-table.js";

const SIGN = 0x8000_0000;

const OPERATORS = new Map<Op, OriginOperator>([
  [op.iadd, "add"],
  [op.isub, "sub"],
  [op.imul, "mul"],
  [op.bitAnd, "and"],
  [op.bitOr, "or"],
  [op.bitXor, "xor"],
  [op.and, "and"],
  [op.or, "or"],
  [op.xor, "xor"],
  [op.shl, "shl"],
  [op.lshr, "shr"],
  [op.ashr, "sar"],
  [op.umin, "min"],
  [op.umax, "max"],
  [op.ult, "less"],
  [op.ieq, "equal"],
]);

/** Each is `less`, perhaps with its operands swapped or made unsigned, and perhaps negated. */
const ORDERINGS = new Map<Op, [swapped: boolean, negated: boolean, signed: boolean]>([
  [op.ugt, [true, false, false]],
  [op.ule, [true, true, false]],
  [op.uge, [false, true, false]],
  [op.slt, [false, false, true]],
  [op.sgt, [true, false, true]],
  [op.sle, [true, true, true]],
  [op.sge, [false, true, true]],
]);

/** Operations that give their first operand back when all lanes agree on it. */
const PASSED_ON = new OpSet([op.readFirstLane, op.readLane, op.shuffle, op.copy]);

/** One origin for a boolean or a word, and two for a 64-bit value. */
type Words = readonly number[];

export class Tracer {
  /** Null for a value that has no origin. */
  private readonly traced: IdTable<Words | null>;
  /** What was traced while some phi's value was only a guess, in order, to be forgotten if the guess fails. */
  private readonly provisional: Inst[] = [];
  private guesses = 0;
  private depth = 0;

  constructor(
    readonly origins: OriginTable,
    idBound = 0,
  ) {
    this.traced = new IdTable(idBound);
  }

  word(value: Inst): number | undefined {
    return this.words(value)?.[0];
  }

  pointer(value: Inst): Pointer | undefined {
    const words = this.words(value);
    return words?.length === 2 ? [words[0]!, words[1]!] : undefined;
  }

  /** The origins of several values, one after another, unless one has none. */
  all(values: readonly Inst[]): number[] | undefined {
    const found: number[] = [];
    for (const value of values) {
      const words = this.words(value);
      if (!words) return undefined;
      for (let i = 0; i < words.length; i++) found.push(words[i]!);
    }
    return found;
  }

  /** The origins of a `descriptor`'s words. Ask only once its operands are final. */
  descriptor(descriptor: Inst): readonly number[] | undefined {
    let words = this.traced.get(descriptor);
    if (words === undefined) {
      words = this.all(descriptor.args) ?? null;
      this.traced.set(descriptor, words);
    }
    return words ?? undefined;
  }

  private words(value: Inst): Words | undefined {
    const known = this.traced.get(value);
    if (known !== undefined) return known ?? undefined;
    const { type } = value;
    if (!isScalar(type) || type.bits === 8 || type.bits === 16) return undefined;
    if (overBudget("traceDepth", this.depth + 1)) return undefined;
    this.depth++;
    const words = this.follow(value);
    this.depth--;
    this.traced.set(value, words ?? null);
    if (this.guesses > 0 && words) this.provisional.push(value);
    return words;
  }

  private follow(inst: Inst): Words | undefined {
    const { args } = inst;
    if (args.length === 0) return this.leaf(inst);
    if (PASSED_ON.has(inst.op) || inst.op === op.bitcast) return this.words(args[0]!);
    switch (inst.op) {
      case op.subgroupBroadcastFirst:
      case op.subgroupBroadcast:
      case op.subgroupShuffle:
        return this.words(args[1]!);
      case op.phi:
        return this.phi(inst);
      case op.select:
      case op.masked:
        return this.choice(args[0]!, args[1]!, args[2]!);
      case op.pack64:
        return this.all(args);
      case op.low32:
        return this.words(args[0]!)?.slice(0, 1);
      case op.high32:
        return this.words(args[0]!)?.slice(1);
      case op.scalarLoad:
      case op.scalarBufferLoad:
      case op.bankLoad: {
        const loaded = this.load(inst);
        return loaded === undefined ? undefined : [loaded];
      }
      default:
        return this.arithmetic(inst);
    }
  }

  private leaf(inst: Inst): Words | undefined {
    const { origins } = this;
    switch (inst.op) {
      case op.constant: {
        const bits = op.constant.of(inst);
        if (typeof bits === "number") return [origins.constant(bits)];
        return [origins.constant(Number(bits & 0xffff_ffffn)), origins.constant(Number(bits >> 32n))];
      }
      case op.origin:
        return [op.origin.of(inst)];
      case op.userData:
        return [origins.add({ op: "userData", index: op.userData.of(inst) })];
      case op.hostWord:
        return [origins.host(op.hostWord.of(inst) as HostWord)];
      default:
        return undefined;
    }
  }

  /**
   * A phi has an origin where all that flows into it, through any other phis, has the same. What flows in round a loop
   * may depend on those phis, so guess by what comes first, then check.
   */
  private phi(phi: Inst): Words | undefined {
    const web = new Set([phi]);
    const sources: Inst[] = [];
    for (const member of web) {
      for (const arg of member.args) {
        if (arg.op === op.undef || web.has(arg)) continue;
        if (this.traced.get(arg) === null) return undefined;
        if (arg.op === op.phi && this.traced.get(arg) === undefined) web.add(arg);
        else sources.push(arg);
      }
    }
    if (sources.length === 0) return undefined;
    for (const member of web) this.traced.set(member, null);
    const guess = this.words(sources.reduce((best, other) => (lateness(other) < lateness(best) ? other : best)));
    const mark = this.provisional.length;
    for (const member of web) {
      this.traced.set(member, guess ?? null);
      this.provisional.push(member);
    }
    this.guesses++;
    const holds = guess && sources.every((source) => sameWords(this.words(source), guess));
    this.guesses--;
    if (!holds) for (const value of this.provisional.splice(mark)) this.traced.set(value, undefined);
    return holds ? guess : undefined;
  }

  private choice(condition: Inst, whenTrue: Inst, whenFalse: Inst): Words | undefined {
    const a = this.words(whenTrue);
    if (!a || whenFalse.op === op.undef) return a;
    const b = this.words(whenFalse);
    if (!b || sameWords(a, b)) return b;
    const test = this.word(condition);
    return test === undefined ? undefined : a.map((word, index) => this.origins.select(test, word, b[index]!));
  }

  private load(inst: Inst): number | undefined {
    const { origins } = this;
    const [first, second] = inst.args as [Inst, Inst];
    if (inst.op === op.bankLoad) {
      if (first.op !== op.constant || second.op !== op.constant) return undefined;
      return origins.add({ op: "bank", bank: Number(first.data), offset: Number(second.data) & ~3 });
    }
    const wordOffset = 4 * op.scalarLoad.of(inst);
    if (inst.op === op.scalarLoad) {
      const [base, offset] = withoutConstant(first);
      const pointer = this.pointer(base);
      return pointer && origins.load(pointer, (offset & ~3) + wordOffset);
    }
    const [base, offset] = withoutConstant(second);
    const words = first.op === op.descriptor ? this.all([first.args[0]!, first.args[1]!, base]) : undefined;
    if (!words) return undefined;
    const [low, high, extra] = words as [number, number, number];
    const fixed = origins.constantOf(extra);
    const pointer: Pointer = fixed === undefined ? this.sum([low, high], [extra, origins.constant(0)]) : [low, high];
    return origins.load(pointer, (((fixed ?? 0) + offset) & ~3) + wordOffset);
  }

  private sum(a: Words, b: Words): Pointer {
    const { origins } = this;
    const low = origins.apply("add", a[0]!, b[0]!);
    return [low, origins.apply("add", origins.apply("add", a[1]!, b[1]!), origins.apply("less", low, a[0]!))];
  }

  private arithmetic(inst: Inst): Words | undefined {
    if (inst.op.scalar === undefined) return undefined;
    const words = this.all(inst.args);
    if (!words) return undefined;
    if (inst.type === U64 || words.length > inst.args.length) return this.wideArithmetic(inst, words);
    const word = this.wordArithmetic(inst.op, words);
    return word === undefined ? undefined : [word];
  }

  private wideArithmetic(inst: Inst, words: Words): Words | undefined {
    const { origins } = this;
    if (inst.op === op.iadd) return this.sum(words.slice(0, 2), words.slice(2));
    if (inst.op === op.sconvert && words.length === 1) return [words[0]!, origins.applyTo("sar", words[0]!, 31)];
    const operator = OPERATORS.get(inst.op);
    if (operator === "and" || operator === "or" || operator === "xor") {
      return [origins.apply(operator, words[0]!, words[2]!), origins.apply(operator, words[1]!, words[3]!)];
    }
    const count = operator === "shl" ? origins.constantOf(words[2]!) : undefined;
    if (count === undefined || count === 0 || count >= 32) return undefined;
    const carried = origins.applyTo("shr", words[0]!, 32 - count);
    return [
      origins.applyTo("shl", words[0]!, count),
      origins.apply("or", origins.applyTo("shl", words[1]!, count), carried),
    ];
  }

  private wordArithmetic(opcode: Op, words: Words): number | undefined {
    const { origins } = this;
    const [a, b, c] = words as [number, number, number];
    const operator = OPERATORS.get(opcode);
    if (operator) return origins.apply(operator, a, b);
    const ordering = ORDERINGS.get(opcode);
    if (ordering) {
      const [swapped, negated, signed] = ordering;
      const [x, y] = (swapped ? [b, a] : [a, b]).map((word) => origins.applyTo("xor", word, signed ? SIGN : 0));
      return origins.applyTo("xor", origins.apply("less", x!, y!), Number(negated));
    }
    if (opcode === op.ine) return origins.applyTo("xor", origins.apply("equal", a, b), 1);
    if (opcode === op.not || opcode === op.bitNot) return origins.applyTo("xor", a, opcode === op.not ? 1 : -1);
    const width = opcode === op.ubfe ? origins.constantOf(c) : undefined;
    return width === undefined ? undefined : origins.applyTo("and", origins.apply("shr", a, b), 2 ** width - 1);
  }
}

/** Orders values by how likely they are to depend on a phi that they flow into. */
function lateness({ op: opcode, block }: Inst): number {
  return opcode === op.select || opcode === op.masked || PASSED_ON.has(opcode) ? Infinity : (block?.id ?? -1);
}

function sameWords(a: Words | undefined, b: Words): boolean {
  return a?.every((word, index) => word === b[index]) ?? false;
}

/** Splits `x + c` into `x` and `c`, where the constant is small enough to be a signed word. */
export function withoutConstant(value: Inst): [rest: Inst, constant: number] {
  const last = value.args[1];
  if (value.op !== op.iadd || last!.op !== op.constant) return [value, 0];
  const bits = op.constant.of(last!);
  const constant = typeof bits === "number" ? bits | 0 : Number(BigInt.asIntN(64, bits));
  return constant === (constant | 0) ? [value.args[0]!, constant] : [value, 0];
}
