/** Runs RDNA2 listings in lock step, from their text. It shares nothing with the compiler. */
import {
  BUFFER_BYTES,
  EXCHANGE,
  GUESTS,
  type Listing,
  otherAddress,
  RESULTS,
  SHARED_BYTES,
  startOf,
} from "../listing.js";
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
  type WaveModel,
} from "../machine.js";
import { Scalars, scalarIndex } from "./scalar-model.js";

/** Descriptors of the results, the exchange buffer and the other buffer; a pointer to the second; the uniform values. */
export function userData(listing: Listing): number[] {
  const raw = (address: number): number[] => [address, 0, BUFFER_BYTES - (address % BUFFER_BYTES), 0x31016fac];
  return [...[RESULTS, EXCHANGE, otherAddress(listing)].flatMap(raw), EXCHANGE, 0, ...startOf(listing).uniforms];
}

/** The vector instruction of each operation. */
export const VECTOR_NAMES: Record<Operation, string> = {
  add: "v_add_nc_u32",
  and: "v_and_b32",
  or: "v_or_b32",
  xor: "v_xor_b32",
  umin: "v_min_u32",
  umax: "v_max_u32",
  smin: "v_min_i32",
  smax: "v_max_i32",
};

const VECTOR: Record<string, (...words: number[]) => number> = {
  ...Object.fromEntries(Object.entries(VECTOR_NAMES).map(([name, text]) => [text, OPERATIONS[name as Operation]])),
  v_mov_b32: (a) => a,
  v_not_b32: (a) => ~a,
  v_sub_nc_u32: (a, b) => a - b,
  v_lshlrev_b32: (a, b) => b << a,
  v_lshrrev_b32: (a, b) => b >>> a,
  v_mul_lo_u32: Math.imul,
  v_mul_hi_u32: highProduct,
  v_mad_u32_u24: (a, b, c) => Math.imul(a & 0xffffff, b & 0xffffff) + c,
  v_bfe_u32: (a, b, c) => (a >>> b) & ((1 << c) - 1),
};

/** By the name of a DPP control: the place in its row that a lane reads. One outside the row is no lane. */
const DPP: Record<string, (place: number, setting: string) => number> = {
  quad_perm: (place, lanes) => (place & 12) + JSON.parse(lanes)[place & 3],
  row_shl: (place, by) => place + Number(by),
  row_shr: (place, by) => place - Number(by),
  row_ror: (place, by) => (place - Number(by)) & 15,
  row_mirror: (place) => place ^ 15,
  row_half_mirror: (place) => place ^ 7,
  row_share: (_, lane) => Number(lane),
  row_xmask: (place, bits) => place ^ Number(bits),
};

const SIZES: [RegExp, number][] = [
  [/(byte|[ub]8)$/, 1],
  [/(short|16)$/, 2],
  [/(x2|b64)$/, 8],
  [/(x4|b128)$/, 16],
  [/./, 4],
];

type Modifiers = Record<string, string | undefined>;
type ByLane = (lane: number) => number;

class Wave implements WaveModel {
  private line = 0;
  private readonly size: number;
  private readonly scalars = new Scalars();
  private readonly vectors: number[][] = [];

  constructor(
    private readonly listing: Listing,
    firstThread: number,
    private readonly memory: Memory,
  ) {
    this.size = GUESTS[listing.guest];
    const count = Math.min(this.size, listing.threads - firstThread);
    this.scalars.words.set(userData(listing));
    this.scalars.write("exec", (1n << BigInt(count)) - 1n, 64);
    const { threads, width = threads } = listing;
    this.write("v0", this.active(), (lane) => (firstThread + lane) % width);
    if (width < threads) this.write("v1", this.active(), (lane) => Math.floor((firstThread + lane) / width));
  }

  step(): ReturnType<WaveModel["step"]> {
    const [mnemonic = "s_endpgm", ...rest] = this.listing.lines[this.line++]?.split(" ") ?? [];
    const count = rest.findIndex((word) => !word.endsWith(",")) + 1;
    const operands = rest.slice(0, count).map((word) => word.replace(/,$/, ""));
    const modifiers: Modifiers = Object.fromEntries(rest.slice(count).map((word) => `${word}:1`.split(":")));
    if (mnemonic === "s_endpgm") return "end";
    if (mnemonic === "s_barrier") return "barrier";
    if (/:$|^s_waitcnt/.test(mnemonic)) return undefined;
    if (/^s_c?branch/.test(mnemonic)) {
      const target = lineOf(this.listing, operands[0]!);
      if (this.isTaken(mnemonic.split("_")[2])) this.line = target;
    } else if (mnemonic === "s_load_dword") {
      const address = addressIn(this.word(operands[1]!), this.word(operands[2]!), 4);
      this.scalars.write(operands[0]!, BigInt(this.memory.load(address, 4)));
    } else if (mnemonic[0] === "s") this.scalars.run(mnemonic, operands);
    else if (/lane|permute|swizzle/.test(mnemonic)) this.acrossLanes(mnemonic, operands, modifiers);
    else if (mnemonic[0] === "v") this.arithmetic(mnemonic, operands, modifiers);
    else this.access(mnemonic, operands, modifiers);
    return undefined;
  }

  private word(name: string): number {
    return Number(this.scalars.read(name));
  }

  private bitsOf(mask: string): (lane: number) => boolean {
    const bits = this.scalars.read(mask, this.size);
    const words = [Number(bits & 0xffff_ffffn), Number(bits >> 32n)];
    return (lane) => ((words[lane >> 5]! >>> lane) & 1) === 1;
  }

  private active(): number[] {
    return Array.from({ length: this.size }, (_, lane) => lane).filter(this.bitsOf("exec"));
  }

  private register(name: string, next = 0): number[] {
    const index = Number(/\d+/.exec(name)![0]) + next;
    this.vectors[index] ??= new Array(this.size).fill(Number.NaN);
    return this.vectors[index];
  }

  private source(name: string): ByLane {
    if (/^v[\d[]/.test(name)) {
      const register = this.register(name);
      return (lane) => register[lane]!;
    }
    const word = name === "off" ? 0 : this.word(name);
    return () => word;
  }

  /** Every lane reads before any writes. */
  private write(name: string, lanes: readonly number[], result: ByLane, next = 0): void {
    const register = this.register(name, next);
    for (const [index, value] of lanes.map(result).entries()) register[lanes[index]!] = value;
  }

  private isTaken(condition = ""): boolean {
    if (condition.startsWith("scc")) return defined(this.scalars.scc) === Number(condition[3]);
    const [, mask, not] = /^(exec|vcc)(n?)z$/.exec(condition) ?? [];
    return mask === undefined || (this.scalars.read(mask, this.size) !== 0n) === (not === "n");
  }

  /** Who writes, and what it reads, where a lane may name one that is absent or asleep. */
  private fetched(value: ByLane, from: ByLane, takesSleepers: boolean, takesZero: boolean): [number[], ByLane] {
    const isActive = this.bitsOf("exec");
    const isThere = (lane: number): boolean => from(lane) >= 0 && (takesSleepers || isActive(from(lane)));
    return [
      this.active().filter((lane) => takesZero || isThere(lane)),
      (lane) => (isThere(lane) ? value(from(lane)) : 0),
    ];
  }

  private arithmetic(mnemonic: string, operands: string[], modifiers: Modifiers): void {
    const name = mnemonic.replace(/_dpp$/, "");
    const [to, ...names] = name.startsWith("v_cmpx") ? ["exec", ...operands] : operands;
    const sources = names.map((each) => this.source(each));
    let lanes = this.active();
    if (name !== mnemonic) {
      const control = Object.keys(modifiers).find((each) => each in DPP)!;
      const from = (lane: number): number => {
        const place = DPP[control]!(lane & 15, modifiers[control]!);
        return place >> 4 ? -1 : (lane & ~15) + place;
      };
      [lanes, sources[0]] = this.fetched(sources[0]!, from, "fi" in modifiers, "bound_ctrl" in modifiers);
      const [rows, banks] = [Number(modifiers.row_mask), Number(modifiers.bank_mask)];
      lanes = lanes.filter((lane) => (rows >> (lane >> 4)) & (banks >> ((lane >> 2) & 3)) & 1);
    }
    const [a, b] = sources as [ByLane, ByLane];
    const [, kind, variant, type] = name.split("_");
    if (kind === "cmp" || kind === "cmpx") {
      const typed = (word: number): number => (type === "i32" ? defined(word) | 0 : defined(word));
      const holding = lanes.filter((lane) => COMPARISONS[variant!]!(typed(a(lane)), typed(b(lane))));
      const mask = holding.reduce((bits, lane) => bits | (1n << BigInt(lane)), 0n);
      this.scalars.write(to!, mask, this.size);
    } else if (kind === "cndmask") {
      const isSet = this.bitsOf(names[2]!);
      this.write(to!, lanes, (lane) => (isSet(lane) ? b(lane) : a(lane)));
    } else if (kind === "mbcnt") {
      const below = (lane: number): number => 2 ** Math.max(0, Math.min(32, variant === "hi" ? lane - 32 : lane));
      this.write(to!, lanes, (lane) => applied((x, y) => onesIn(x % below(lane)) + y, [a(lane), b(lane)]));
    } else {
      const words = (lane: number): number[] => sources.map((source) => source(lane));
      this.write(to!, lanes, (lane) => applied(VECTOR[name]!, words(lane)));
    }
  }

  private acrossLanes(mnemonic: string, [to = "", ...names]: string[], modifiers: Modifiers): void {
    const [a, b, c] = names.map((each) => this.source(each)) as [ByLane, ByLane, ByLane];
    const offset = Number(modifiers.offset ?? 0);
    if (mnemonic === "v_writelane_b32") this.write(to, [b(0) % this.size], a);
    else if (scalarIndex(to) !== undefined) {
      const lane = mnemonic === "v_readlane_b32" ? b(0) % this.size : (this.active()[0] ?? 0);
      this.scalars.write(to, BigInt(defined(a(lane))));
    } else if (mnemonic === "ds_bpermute_b32") {
      const from = (lane: number): number => (lane & 32) + (((defined(a(lane)) + offset) >>> 2) & 31);
      this.write(to, ...this.fetched(b, from, false, true));
    } else if (mnemonic === "ds_swizzle_b32") {
      const inQuad = (lane: number): number => (lane & ~3) + ((offset >> (2 * (lane & 3))) & 3);
      const byBits = (lane: number): number =>
        (lane & 32) + ((((lane & offset) | (offset >> 5)) ^ (offset >> 10)) & 31);
      this.write(to, ...this.fetched(a, offset & 0x8000 ? inQuad : byBits, false, true));
    } else {
      const [takesSleepers, takesZero] = JSON.parse(modifiers.op_sel ?? "[0,0]");
      const otherRow = mnemonic.includes("x16") ? 16 : 0;
      const from = (lane: number): number => ((lane & ~15) ^ otherRow) + (((lane & 8 ? c : b)(0) >>> (4 * lane)) & 15);
      this.write(to, ...this.fetched(a, from, takesSleepers, takesZero));
    }
  }

  private access(mnemonic: string, operands: string[], modifiers: Modifiers): void {
    const [space, kind, third] = mnemonic.split("_");
    const isLoad = kind === "load" || kind === "read";
    const returns = isLoad || (space === "ds" ? third === "rtn" : kind === "atomic" && "glc" in modifiers);
    const [first, second, last] = operands.slice(Number(returns && space !== "buffer")) as [string, string, string?];
    const [place, data] = space === "buffer" ? [second, first] : [first, second];
    const base = space === "ds" ? 0 : this.word(space === "buffer" ? last! : operands.at(-1)!);
    const size = SIZES.find(([pattern]) => pattern.test(mnemonic))![1];
    const offsetOf = this.source(place);
    const address = (lane: number): number =>
      addressIn(base, offsetOf(lane) + Number(modifiers.offset ?? 0), size, base ? BUFFER_BYTES : SHARED_BYTES);
    const lanes = this.active();
    const addresses = new Map(lanes.map((lane) => [lane, address(lane)]));
    const pairs = (word: number): [number, number][] =>
      lanes.map((lane) => [addresses.get(lane)! + 4 * word, this.register(data, word)[lane]!]);
    for (let word = 0; 4 * word < size; word++) {
      const part = Math.min(size, 4);
      if (isLoad)
        this.write(operands[0]!, lanes, (lane) => this.memory.load(addresses.get(lane)! + 4 * word, part), word);
      else if (kind === "store" || kind === "write") this.memory.store(pairs(word), part);
      else {
        const sign = /^m/.test(kind!) ? (mnemonic.endsWith("i32") ? "s" : "u") : "";
        const olds = this.memory.update(pairs(0), (space === "ds" ? sign + kind : third) as Operation, returns);
        if (returns) this.write(operands[0]!, lanes, (lane) => olds[lanes.indexOf(lane)]!);
      }
    }
  }
}

export const runRdna2 = (listing: Listing): Uint8Array[] =>
  runWaves(listing, (firstThread, memory) => new Wave(listing, firstThread, memory));
