/**
 * What the writers of both guests' programs share: the mix of statements, and all traffic through memory.
 *
 * Register 0 is the thread's id and 1 the offset of its results. 2 to 5 hold data, 6 to 9 temporaries, 10 to 13 the
 * counters of loops, 14 an address, and 16 to 19 what is loaded.
 */

import type { Random } from "../random.js";
import { COUNTERS, GUESTS, type Listing, OWN_BYTES } from "./listing.js";
import { OPERATIONS, type Operation } from "./machine.js";

export const THEMES = ["masks", "lanes", "atomics", "memory", "mixed", "ranks"] as const;
/** Only programs of `ranks` show the order in which the lanes of an aggregated atomic get their results. */
export type Theme = (typeof THEMES)[number];

export type Space = "shared" | "exchange" | "other" | "pointer" | "results";
export type Lines = string[];
export type Choices = [weight: number, make: () => Lines][];
/** A register's name, or a constant. */
export type Source = string | number;

export const OPERATION_NAMES = Object.keys(OPERATIONS) as Operation[];
export const MAX_DEPTH = 3;
export const [DATA, TEMPORARY, COUNTER, ADDRESS, LOADED] = [2, 6, 10, 14, 16];

const lowestBit = (value: number): number => value & -value;

export abstract class Writer {
  protected readonly lanes: number;
  protected readonly threads: number;
  protected readonly isOneWave: boolean;
  protected readonly spaces: Space[];
  /** The bytes of an element of the two arrays. */
  private readonly scale: number;
  /** How many statements may yet be written. */
  private room: number;
  private labels = 0;
  /** The depths of the loops around the statement at hand. */
  protected readonly loops: number[] = [];

  constructor(
    protected readonly random: Random,
    { guest, threads }: Omit<Listing, "lines">,
    protected readonly theme: Theme,
  ) {
    [this.lanes, this.threads] = [GUESTS[guest], threads];
    this.isOneWave = threads <= this.lanes;
    this.scale = random.pick([4, 4, 4, 4, 4, 8, 16, 2, 1]);
    this.room = random.between(3, 14);
    this.spaces = random.pick<Space[]>([
      ["shared"],
      ["shared"],
      ["exchange"],
      ["pointer"],
      ["exchange", "other"],
      ["pointer", "other"],
      ["shared", "exchange"],
    ]);
  }

  protected abstract register(index: number): string;
  /** The small uniform value and the large one. */
  protected abstract readonly uniforms: readonly [string, string];
  protected abstract compute(name: Operation | "shl" | "shr" | "mul", to: number, a: Source, b: Source): Lines;
  /** At the address in its register. A load fills `LOADED`, and an atomic that returns leaves its result there. */
  protected abstract load(space: Space, offset: number, bytes: number): Lines;
  protected abstract store(space: Space, offset: number, bytes: number, from: number): Lines;
  protected abstract atomic(space: Space, offset: number, name: Operation, from: number, returns: boolean): Lines;
  protected abstract barrier(): Lines;
  protected abstract fence(): Lines;
  /** Runs `body` in the lanes where the register is below the limit. */
  protected abstract below(register: number, limit: Source, depth: number, body: () => Lines): Lines;
  protected abstract start(): Lines;
  /** Comes before the last stores, and after them. */
  protected abstract finish(stores: Lines): Lines;
  protected abstract arithmetic(): Lines;
  protected abstract flow(depth: number): Lines;
  protected abstract oddMasks(depth: number): Lines;
  protected abstract acrossLanes(depth: number): Lines;
  protected abstract aggregated(depth: number): Lines;

  program(): Lines {
    const body: Lines = [];
    while (this.room > 0) body.push(...this.statement(0));
    const usesShared = this.spaces.includes("shared") && this.theme !== "masks" && this.theme !== "lanes";
    const meet = this.isOneWave ? [] : this.barrier();
    const arrays = (each: (offset: number, bytes: number) => Lines): Lines => [
      ...this.scaled(0, this.scale),
      ...[0, this.threads * this.scale].flatMap((offset) => each(offset, this.scale)),
      ...this.scaled(0, 4),
      ...each(COUNTERS, 4),
    ];
    const own = this.compute("or", ADDRESS, this.register(1), 0);
    return [
      ...this.compute("shl", 1, this.register(0), Math.log2(OWN_BYTES)),
      ...[0, 1, 2, 3].flatMap((at) => this.compute("add", DATA + at, this.register(0), this.random.between(1, 64))),
      ...[0, 1, 2, 3].flatMap((at) => this.compute("mul", DATA + at, this.register(DATA + at), this.random.word())),
      ...(usesShared ? [...arrays((offset, bytes) => this.store("shared", offset, bytes, DATA)), ...meet] : []),
      ...this.start(),
      ...body,
      ...this.finish([
        ...(usesShared ? [...meet, ...arrays((offset, bytes) => this.loadAndMix("shared", offset, bytes))] : []),
        ...own,
        ...this.store("results", 0, 16, DATA),
      ]),
    ];
  }

  protected readonly label = (): string => `label${this.labels++}`;
  protected readonly data = (): number => this.random.between(DATA, DATA + 3);

  protected block(depth: number, most = 3): Lines {
    return Array.from({ length: this.random.between(1, most) }, () => this.statement(depth)).flat();
  }

  protected inLoop(depth: number, make: () => Lines): Lines {
    this.loops.push(depth);
    const lines = make();
    this.loops.pop();
    return lines;
  }

  protected mix(from: Source, to = this.data()): Lines {
    return this.compute(this.random.pick(["add", "xor"] as const), to, this.register(to), from);
  }

  /** Leaves an operand for an atomic: small, zero or uniform as often as not. */
  protected operand(to: number): Lines {
    const data = this.register(this.data());
    return this.random.choose([
      [2, () => this.compute("or", to, data, 0)],
      [3, () => this.compute("and", to, data, this.random.pick([1, 3, 7]))],
      [1, () => this.compute("and", to, data, this.uniforms[0])],
      [2, () => this.compute("or", to, this.random.pick([0, 1, 1, -1, ...this.uniforms]), 0)],
    ]);
  }

  protected loadAndMix(space: Space, offset: number, bytes: number): Lines {
    const words = Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => this.register(LOADED + word));
    return [...this.load(space, offset, bytes), ...words.flatMap((word) => this.mix(word))];
  }

  /** Each operation has a counter of its own, since waves may share one only for atomics that commute. */
  protected counterOf(name: Operation): number {
    return COUNTERS + 4 * OPERATION_NAMES.indexOf(name);
  }

  private statement(depth: number): Lines {
    const { random, theme } = this;
    const weight = (...themes: Theme[]): number => (themes.includes(theme) ? 5 : theme === "mixed" ? 1.5 : 0);
    this.room--;
    if (depth > MAX_DEPTH) return this.arithmetic();
    return random.choose([
      [2, () => this.arithmetic()],
      [0.5, () => this.keep()],
      [depth < MAX_DEPTH && this.room > 0 ? 4 : 0, () => this.flow(depth)],
      [weight("masks") / 1.5, () => this.oddMasks(depth)],
      [weight("lanes") / 1.5, () => this.acrossLanes(depth)],
      [weight("atomics", "ranks") / 2, () => this.aggregated(depth)],
      [weight("atomics") / 4, () => this.plainAtomic()],
      [weight("memory") * 1.5, () => this.traffic(depth)],
    ]);
  }

  /** Stores a value among the thread's own results. */
  private keep(): Lines {
    const offset = 4 * this.random.between(4, 7);
    return [...this.compute("or", ADDRESS, this.register(1), 0), ...this.store("results", offset, 4, this.data())];
  }

  protected scaled(index: number, scale: number): Lines {
    return this.compute("shl", ADDRESS, this.register(index), Math.log2(scale));
  }

  private plainAtomic(): Lines {
    const name = this.random.pick(OPERATION_NAMES);
    return [
      ...this.operand(TEMPORARY),
      ...this.compute("or", ADDRESS, 0, 0),
      ...this.atomic(this.random.pick(this.spaces), this.counterOf(name), name, TEMPORARY, false),
    ];
  }

  /** Leaves the index of an element within a group of `span` threads. Unless `mayMeet`, no two threads get the same. */
  private element(span: number, mayMeet: boolean): Lines {
    const { random } = this;
    const [id, at] = [this.register(0), this.register(ADDRESS)];
    const counters = this.loops.map((depth) => this.register(COUNTER + depth));
    const step = (): Source => random.pick([1, 1, random.between(1, span - 1), span - 1, this.uniforms[0]]);
    const within = (lines: Lines): Lines => [
      ...lines,
      ...this.compute("and", ADDRESS, at, span - 1),
      ...(span < this.threads
        ? [...this.compute("and", TEMPORARY, id, -span), ...this.compute("or", ADDRESS, at, this.register(TEMPORARY))]
        : []),
    ];
    return random.choose([
      [4, () => this.compute("or", ADDRESS, id, 0)],
      [3, () => this.compute("xor", ADDRESS, id, step())],
      [2, () => within(this.compute("add", ADDRESS, id, step()))],
      [0.5, () => within(this.compute("mul", ADDRESS, id, 3))],
      [counters.length, () => within(this.compute("add", ADDRESS, id, random.pick(counters)))],
      [mayMeet ? 1 : 0, () => within(this.compute("shr", ADDRESS, this.register(this.data()), 11))],
      [mayMeet ? 1 : 0, () => within(this.compute("or", ADDRESS, step(), 0))],
      [mayMeet ? 0.5 : 0, () => within(this.compute("shr", ADDRESS, id, 1))],
    ]);
  }

  /** An index that is linear in the thread's id, and lies in either array. */
  private linearElement(): Lines {
    const { random, threads } = this;
    const [id, at] = [this.register(0), this.register(ADDRESS)];
    const terms = [1, 1, 2, threads / 2, threads, this.uniforms[0]];
    const counter = this.register(COUNTER + (this.loops.at(-1) ?? 0));
    return random.choose([
      [4, () => this.compute("add", ADDRESS, id, random.pick(terms))],
      [1, () => [...this.compute("shl", ADDRESS, id, 1), ...this.compute("add", ADDRESS, at, random.between(0, 1))]],
      [1, () => [...this.compute("mul", ADDRESS, id, -1), ...this.compute("add", ADDRESS, at, threads - 1)]],
      [2 * this.loops.length, () => this.compute("add", ADDRESS, id, counter)],
    ]);
  }

  /** One access, among groups of `span` threads. */
  private access(span: number, isLinear: boolean): Lines {
    const { random, scale } = this;
    const space = random.pick(this.spaces);
    const at = (mayMeet: boolean, rest: (offset: number) => Lines): Lines => [
      ...(isLinear ? this.linearElement() : this.element(span, mayMeet)),
      ...this.scaled(ADDRESS, scale),
      ...rest(isLinear || random.chance(0.75) ? 0 : this.threads * scale),
    ];
    const bytes = random.chance(0.8) ? scale : Math.min(scale, random.pick([1, 2, 4]));
    const part = bytes * random.between(0, scale / bytes - 1);
    const atomic = (returns: boolean): Lines => [
      ...this.operand(TEMPORARY + 1),
      ...at(!returns, (offset) => this.atomic(space, offset, random.pick(OPERATION_NAMES), TEMPORARY + 1, returns)),
      ...(returns ? this.mix(this.register(LOADED)) : []),
    ];
    return random.choose([
      [4, () => at(false, (offset) => this.store(space, offset + part, bytes, bytes > 4 ? DATA : this.data()))],
      [4, () => at(true, (offset) => this.loadAndMix(space, offset + part, bytes))],
      [scale >= 4 ? 1 : 0, () => atomic(false)],
      [scale >= 4 ? 0.7 : 0, () => atomic(true)],
    ]);
  }

  /** The last steps of a tree reduction, within the first wave. */
  private tree(depth: number): Lines {
    const space = this.random.pick(this.spaces);
    const bytes = Math.min(this.scale, 4);
    const step = (stride: number): Lines =>
      this.below(0, stride, depth, () => [
        ...this.scaled(0, this.scale),
        ...this.load(space, stride * this.scale, bytes),
        ...this.compute("or", TEMPORARY, this.register(LOADED), 0),
        ...this.load(space, 0, bytes),
        ...this.compute("add", TEMPORARY, this.register(TEMPORARY), this.register(LOADED)),
        ...this.store(space, 0, bytes, TEMPORARY),
      ]);
    return [4, 2, 1].slice(this.random.between(0, 1)).flatMap(step);
  }

  /** One thread of each group stores to an element that the others may read. */
  private post(span: number, depth: number): Lines {
    return [
      ...this.compute("and", TEMPORARY, this.register(0), span - 1),
      ...this.below(TEMPORARY, 1, depth, () => [
        ...this.element(span, true),
        ...this.scaled(ADDRESS, this.scale),
        ...this.store(this.random.pick(this.spaces), 0, this.scale, DATA),
      ]),
    ];
  }

  private traffic(depth: number): Lines {
    const { random, isOneWave } = this;
    const widest = lowestBit(this.threads);
    const span = Math.min(widest, random.pick([8, this.lanes, this.lanes]));
    return random.choose([
      [10, () => this.access(span, isOneWave && random.chance(0.4))],
      [1, () => this.post(span, depth)],
      [0.5, () => this.tree(depth)],
      [0.5, () => this.fence()],
      [depth === 0 ? 1 : 0.3, () => this.barrier()],
      [isOneWave ? 0 : 1.5, () => [...this.barrier(), ...this.access(widest, random.chance(0.5)), ...this.barrier()]],
    ]);
  }
}
