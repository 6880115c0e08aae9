/** What the writers of both guests' programs share: the mix of statements, and the steps that each guest spells. */

import type { Random } from "../random.js";
import { Formula } from "./formula.js";
import { ADDRESS, COUNTERS, DATA, GUESTS, type Listing, LOADED, OWN_BYTES, TEMPORARY } from "./listing.js";
import { OPERATION_NAMES, type Operation } from "./machine.js";
import { Traffic } from "./traffic.js";

/** Only programs of `ranks` show the order in which the lanes of an aggregated atomic get their results. */
export type Theme = "masks" | "lanes" | "atomics" | "memory" | "addresses" | "mixed" | "ranks";

export type Space = "shared" | "exchange" | "other" | "pointer" | "results";
export type Lines = string[];
/** A register's name, or a constant. */
export type Source = string | number;

export const MAX_DEPTH = 3;

export abstract class Writer {
  readonly lanes: number;
  readonly threads: number;
  readonly isOneWave: boolean;
  readonly spaces: Space[];
  /** The bytes of an element of the two arrays. */
  readonly scale: number;
  /** How many statements may yet be written. */
  private room: number;
  private labels = 0;
  private readonly width: number;
  private readonly traffic = new Traffic(this);
  private readonly formula: Formula;
  /** The depths of the loops around the statement at hand. */
  readonly loops: number[] = [];

  constructor(
    readonly random: Random,
    { guest, threads, width = threads }: Omit<Listing, "lines">,
    readonly theme: Theme,
  ) {
    [this.lanes, this.threads, this.width] = [GUESTS[guest], threads, width];
    this.isOneWave = threads <= this.lanes;
    this.scale = random.pick([4, 4, 4, 4, 4, 8, 16, 2, 1]);
    this.room = theme === "addresses" ? random.between(2, 5) : random.between(3, 14);
    this.formula = new Formula(this);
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

  abstract register(index: number): string;
  /** The small uniform value and the large one. */
  abstract readonly uniforms: readonly [string, string];
  abstract compute(name: Operation | "shl" | "shr" | "mul" | "mulHigh", to: number, a: Source, b: Source): Lines;
  /** At the address in its register. A load fills `LOADED`, and an atomic that returns leaves its result there. */
  abstract load(space: Space, offset: number, bytes: number): Lines;
  abstract store(space: Space, offset: number, bytes: number, from: number): Lines;
  abstract atomic(space: Space, offset: number, name: Operation, from: number, returns: boolean): Lines;
  abstract barrier(): Lines;
  abstract fence(): Lines;
  /** Runs `body` in the lanes where the register is below the limit. */
  abstract below(register: number, limit: Source, depth: number, body: () => Lines): Lines;
  /** Runs `body`, and again in the lanes where it leaves the first temporary below the limit. */
  abstract repeat(limit: Source, depth: number, body: () => Lines): Lines;
  abstract start(): Lines;
  /** Comes before the last stores, and after them. */
  abstract finish(stores: Lines): Lines;
  abstract arithmetic(): Lines;
  abstract flow(depth: number): Lines;
  abstract oddMasks(depth: number): Lines;
  abstract acrossLanes(depth: number): Lines;
  abstract aggregated(depth: number): Lines;

  program(): Lines {
    const body: Lines = [];
    while (this.room > 0) body.push(...this.statement(0));
    const usesShared = this.spaces.includes("shared") && this.theme !== "masks" && this.theme !== "lanes";
    // With few accesses, a barrier for these would stand in for one that is lost.
    const isSparse = this.theme === "addresses";
    const meet = this.isOneWave && !isSparse ? [] : this.barrier();
    const [scale, count] = isSparse ? [16, 4] : [this.scale, 2];
    const arrays = (each: (offset: number, bytes: number) => Lines): Lines => [
      ...this.scaled(0, scale),
      ...Array.from({ length: count }, (_, at) => each(at * this.threads * scale, scale)).flat(),
      ...(isSparse ? [] : [...this.scaled(0, 4), ...each(COUNTERS, 4)]),
    ];
    const row = this.compute("mul", 1, this.register(1), this.width);
    const own = this.compute("or", ADDRESS, this.register(1), 0);
    return [
      ...(this.width < this.threads ? [...row, ...this.compute("add", 0, this.register(0), this.register(1))] : []),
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

  readonly label = (): string => `label${this.labels++}`;
  readonly data = (): number => this.random.between(DATA, DATA + 3);

  block(depth: number, most = 3): Lines {
    return Array.from({ length: this.random.between(1, most) }, () => this.statement(depth)).flat();
  }

  inLoop(depth: number, make: () => Lines): Lines {
    this.loops.push(depth);
    const lines = make();
    this.loops.pop();
    return lines;
  }

  mix(from: Source, to = this.data()): Lines {
    return this.compute(this.random.pick(["add", "xor"] as const), to, this.register(to), from);
  }

  /** Leaves an operand for an atomic: small, zero or uniform as often as not. */
  operand(to: number): Lines {
    const data = this.register(this.data());
    return this.random.choose([
      [2, () => this.compute("or", to, data, 0)],
      [3, () => this.compute("and", to, data, this.random.pick([1, 3, 7]))],
      [1, () => this.compute("and", to, data, this.uniforms[0])],
      [2, () => this.compute("or", to, this.random.pick([0, 1, 1, -1, ...this.uniforms]), 0)],
    ]);
  }

  loadAndMix(space: Space, offset: number, bytes: number): Lines {
    const words = Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => this.register(LOADED + word));
    return [...this.load(space, offset, bytes), ...words.flatMap((word) => this.mix(word))];
  }

  /** Each operation has a counter of its own, since waves may share one only for atomics that commute. */
  counterOf(name: Operation): number {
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
      [weight("memory") * 1.5, () => this.traffic.statement(depth)],
      [theme === "addresses" ? 12 : 0, () => this.formula.statement(depth)],
    ]);
  }

  /** Stores a value among the thread's own results. */
  private keep(): Lines {
    const offset = 4 * this.random.between(4, 7);
    return [...this.compute("or", ADDRESS, this.register(1), 0), ...this.store("results", offset, 4, this.data())];
  }

  scaled(index: number, scale: number): Lines {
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
}
