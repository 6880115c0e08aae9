/** Runs Maxwell listings in lock step, from their text. It shares nothing with the compiler. */
import { BUFFER_BYTES, EXCHANGE, type Listing, otherAddress, RESULTS, SHARED_BYTES, startOf } from "../listing.js";
import {
  addressIn,
  applied,
  COMPARISONS,
  defined,
  highProduct,
  lineOf,
  type Memory,
  OPERATIONS,
  type Operation,
  onesIn,
  runWaves,
  Undefined,
  type WaveModel,
} from "../machine.js";

/**
 * Bank 0: pointers to the results, the exchange buffer and the other buffer, and the uniform values. Most programs have
 * the size after each pointer, as drivers do, and the rest have 0 there.
 */
export function constantBank(listing: Listing): number[] {
  const size = (address: number): number => (listing.data % 4 ? BUFFER_BYTES - (address % BUFFER_BYTES) : 0);
  const pointers = [RESULTS, EXCHANGE, otherAddress(listing)].flatMap((address) => [address, 0, size(address), 0]);
  return [...pointers, ...startOf(listing).uniforms];
}

const ARITHMETIC: Record<string, (...words: number[]) => number> = {
  MOV: (a) => a,
  S2R: (a) => a,
  IADD: OPERATIONS.add,
  "IADD.CC": OPERATIONS.add,
  "IADD.X": OPERATIONS.add,
  "LOP.AND": OPERATIONS.and,
  "LOP.OR": OPERATIONS.or,
  "LOP.XOR": OPERATIONS.xor,
  "IMUL.U32.U32": Math.imul,
  "IMUL.U32.U32.HI": highProduct,
  SHL: (a, b) => (b < 32 ? a << b : 0),
  "SHR.U32": (a, b) => (b < 32 ? a >>> b : 0),
  "BFE.U32": (a, b) => (a >>> (b & 255)) & ((1 << (b >> 8)) - 1),
  "FLO.U32": (a) => 31 - Math.clz32(a),
  POPC: onesIn,
  IMNMX: (a, b, least) => OPERATIONS[least ? "smin" : "smax"](a, b),
  "IMNMX.U32": (a, b, least) => OPERATIONS[least ? "umin" : "umax"](a, b),
};

const SIZES: Record<string, number> = { U8: 1, U16: 2, 64: 8, 128: 16 };

/** The instruction that pushes the token which each of these takes. */
const TOKENS: Record<string, string> = { SYNC: "SSY", BRK: "PBK", CONT: "PCNT" };

interface Token {
  kind: string;
  line: number;
  lanes: number[];
}

type ByLane = (lane: number) => number;

class Warp implements WaveModel {
  private line = 0;
  private active: number[];
  private readonly stack: Token[] = [];
  private readonly registers = new Map<string, number[]>();
  private readonly bank: number[];

  constructor(
    private readonly listing: Listing,
    firstThread: number,
    private readonly memory: Memory,
    private readonly takenFirst: boolean,
  ) {
    this.bank = constantBank(listing);
    this.active = Array.from({ length: Math.min(32, listing.threads - firstThread) }, (_, lane) => lane);
    const { threads, width = threads } = listing;
    this.write("SR_TID.X", this.active, (lane) => (firstThread + lane) % width);
    this.write("SR_TID.Y", this.active, (lane) => Math.floor((firstThread + lane) / width));
    this.write("SR_LANEID", this.active, (lane) => lane);
    this.write("SR_LTMASK", this.active, (lane) => 2 ** lane - 1);
  }

  step(): ReturnType<WaveModel["step"]> {
    const text = this.listing.lines[this.line++];
    if (text === undefined) throw new Undefined("it runs past its end");
    const [, guard = "PT", mnemonic = "", list = ""] = /^(?:@(\S+) )?(\S+) ?(.*)/.exec(text)!;
    const [name = "", ...modifiers] = mnemonic.split(".");
    const operands = list.split(", ");
    const holds = this.source(guard);
    const lanes = this.active.filter((lane) => defined(holds(lane)));
    if (name === "BAR") {
      if (this.stack.some((token) => token.lanes.some((lane) => !lanes.includes(lane))) || guard !== "PT")
        throw new Undefined("a part of a warp is at a barrier");
      return "barrier";
    }
    if (/^(SSY|PBK|PCNT|BRA|SYNC|BRK|CONT|EXIT)$/.test(name)) return this.steer(name, list, lanes);
    if (/^(LD|ST|ATOM|RED)/.test(name)) this.access(name, modifiers, operands, lanes);
    else if (name === "SHFL") this.shuffle(modifiers[0]!, operands, lanes);
    else if (!/:$|^MEMBAR/.test(name)) this.compute(mnemonic.replace("32I", ""), operands, lanes);
    return undefined;
  }

  private register(name: string, next = 0): number[] {
    const key = next ? `R${Number(name.slice(1)) + next}` : name;
    if (!this.registers.has(key)) this.registers.set(key, new Array(32).fill(Number.NaN));
    return this.registers.get(key)!;
  }

  private source(name: string): ByLane {
    if (name[0] === "!") {
      const plain = this.source(name.slice(1));
      return (lane) => 1 - plain(lane);
    }
    if (/^(R\d|P\d|SR|CC)/.test(name)) {
      const register = this.register(name);
      return (lane) => register[lane]!;
    }
    const number = name[0] === "-" ? -Number(name.slice(1)) >>> 0 : Number(name);
    const word = name[0] === "c" ? this.bank[Number(name.slice(7, -1)) / 4]! : ({ RZ: 0, PT: 1 }[name] ?? number);
    return () => word;
  }

  /** Every lane reads before any writes. */
  private write(name: string, lanes: readonly number[], result: ByLane, next = 0): void {
    const register = this.register(name, next);
    for (const [index, value] of lanes.map(result).entries()) register[lanes[index]!] = value;
  }

  private steer(name: string, label: string, lanes: number[]): "end" | undefined {
    const others = this.active.filter((lane) => !lanes.includes(lane));
    if (label && name !== "BRA") this.stack.push({ kind: name, line: lineOf(this.listing, label), lanes });
    else if (label) {
      const ways = [
        { kind: name, line: this.line, lanes: others },
        { kind: name, line: lineOf(this.listing, label), lanes },
      ];
      this.stack.push(...(this.takenFirst ? ways : ways.reverse()));
      this.active = [];
    } else {
      const own = this.stack.findLastIndex(({ kind }) => kind === TOKENS[name]);
      const above = this.stack.slice(own + 1);
      if (name !== "EXIT" && (own < 0 || (name === "SYNC" && above.some(({ kind }) => kind !== "BRA"))))
        throw new Undefined(`${name} does not find its token`);
      for (const token of above) token.lanes = token.lanes.filter((lane) => !lanes.includes(lane));
      this.active = others;
    }
    while (this.active.length === 0) {
      const token = this.stack.pop();
      if (token === undefined) return "end";
      [this.line, this.active] = [token.line, token.lanes];
    }
    return undefined;
  }

  private compute(mnemonic: string, [to = "", ...names]: string[], lanes: number[]): void {
    const [name, variant = "", ...rest] = mnemonic.split(".");
    // These have a second result, a predicate.
    const second = /^(LOP|ISETP|VOTE)$/.test(name!) && names[0]![0] === "P" ? names.shift()! : "PT";
    // Only addresses use the carry, and they are too small to set it.
    if (variant === "CC") this.write("CC", lanes, () => 0);
    const sources = [...names, ...(variant === "X" ? ["CC"] : [])].map((each) => this.source(each));
    const [a, b, c] = sources as [ByLane, ByLane, ByLane];
    if (name === "ISETP") {
      const typed = (word: number): number => (rest[0] === "U32" ? word : word | 0);
      const test = (x: number, y: number, also: number): number =>
        Number(COMPARISONS[variant.toLowerCase()]!(typed(x), typed(y))) & also;
      this.write(to, lanes, (lane) => applied(test, [a(lane), b(lane), c(lane)]));
    } else if (name === "VOTE") {
      const ayes = lanes.filter((lane) => defined(a(lane)));
      const [any, all] = [ayes.length > 0, ayes.length === lanes.length];
      this.write(to, lanes, () => ayes.reduce((bits, lane) => bits + 2 ** lane, 0));
      this.write(second, lanes, () => Number({ ANY: any, ALL: all, EQ: all || !any }[variant]));
    } else if (name === "SEL") this.write(to, lanes, (lane) => (defined(c(lane)) ? a(lane) : b(lane)));
    else {
      const words = (lane: number): number[] => sources.map((source) => source(lane));
      this.write(to, lanes, (lane) => applied(ARITHMETIC[mnemonic]!, words(lane)));
    }
  }

  /** A lane that takes no part gives nothing that is defined. */
  private shuffle(mode: string, [to = "", inRange = "", ...names]: string[], lanes: number[]): void {
    const [value, operand, control] = names.map((each) => this.source(each)) as [ByLane, ByLane, ByLane];
    const froms = new Map(
      lanes.map((lane) => {
        const [by, kept] = [defined(operand(lane)) & 31, (control(lane) >> 8) & 31];
        const limit = (lane & kept) | (control(lane) & 31 & ~kept);
        const from = { UP: lane - by, DOWN: lane + by, BFLY: lane ^ by, IDX: (lane & kept) | (by & ~kept) }[mode]!;
        return [lane, (mode === "UP" ? from >= limit : from <= limit) ? from : undefined];
      }),
    );
    this.write(to, lanes, (lane) => (froms.has(froms.get(lane) ?? lane) ? value(froms.get(lane) ?? lane) : Number.NaN));
    this.write(inRange, lanes, (lane) => Number(froms.get(lane) !== undefined));
  }

  private access(name: string, modifiers: string[], operands: string[], lanes: number[]): void {
    const [, pointer, offset] = /\[(\w+)\+(\w+)]/.exec(operands.join())!;
    const [start, size] = [this.source(pointer!), SIZES[modifiers.at(-1)!] ?? 4];
    const limit = modifiers.includes("E") ? 2 ** 32 : SHARED_BYTES;
    const addresses = new Map(lanes.map((lane) => [lane, addressIn(0, start(lane) + Number(offset), size, limit)]));
    const isInBuffer = (lane: number): boolean =>
      addresses.get(lane)! >= RESULTS && this.register(pointer!, 1)[lane] === 0;
    if (limit > SHARED_BYTES && !lanes.every(isInBuffer)) throw new Undefined("an access is out of range");
    const pairs = (word: number): [number, number][] =>
      lanes.map((lane) => [addresses.get(lane)! + 4 * word, this.register(operands.at(-1)!, word)[lane]!]);
    const [to = "", part] = [operands[0], Math.min(size, 4)];
    for (let word = 0; 4 * word < size; word++) {
      if (name[0] === "L")
        this.write(to, lanes, (lane) => this.memory.load(addresses.get(lane)! + 4 * word, part), word);
      else if (name[0] === "S") this.memory.store(pairs(word), part);
      else {
        const kind = modifiers.find((each) => each !== "E")!.toLowerCase();
        const sign = kind[0] === "m" ? (modifiers.includes("S32") ? "s" : "u") : "";
        const returns = /^R\d/.test(to);
        const olds = this.memory.update(pairs(0), (sign + kind) as Operation, returns);
        if (returns) this.write(to, lanes, (lane) => olds[lanes.indexOf(lane)]!);
      }
    }
  }
}

/** Nothing says which side of a divergent branch runs first, so both must give the same. */
export function runMaxwell(listing: Listing): Uint8Array[] {
  const [one, other] = [true, false].map((takenFirst) =>
    runWaves(listing, (firstThread, memory) => new Warp(listing, firstThread, memory, takenFirst)),
  );
  if (one!.some((bytes, index) => Buffer.compare(bytes, other![index]!) !== 0))
    throw new Undefined("it depends on which side of a branch runs first");
  return one!;
}
