/** Accesses by which the lanes of a wave, and the waves of a workgroup, talk through two arrays. */
import { ADDRESS, COUNTER, DATA, LOADED, TEMPORARY } from "./listing.js";
import { OPERATION_NAMES } from "./machine.js";
import type { Lines, Source, Writer } from "./writer.js";

const lowestBit = (value: number): number => value & -value;

export class Traffic {
  constructor(private readonly writer: Writer) {}

  /** Leaves the index of an element within a group of `span` threads. Unless `mayMeet`, no two threads get the same. */
  private element(span: number, mayMeet: boolean): Lines {
    const w = this.writer;
    const { random } = w;
    const [id, at] = [w.register(0), w.register(ADDRESS)];
    const counters = w.loops.map((depth) => w.register(COUNTER + depth));
    const step = (): Source => random.pick([1, 1, random.between(1, span - 1), span - 1, w.uniforms[0]]);
    const within = (lines: Lines): Lines => [
      ...lines,
      ...w.compute("and", ADDRESS, at, span - 1),
      ...(span < w.threads
        ? [...w.compute("and", TEMPORARY, id, -span), ...w.compute("or", ADDRESS, at, w.register(TEMPORARY))]
        : []),
    ];
    return random.choose([
      [4, () => w.compute("or", ADDRESS, id, 0)],
      [3, () => w.compute("xor", ADDRESS, id, step())],
      [2, () => within(w.compute("add", ADDRESS, id, step()))],
      [0.5, () => within(w.compute("mul", ADDRESS, id, 3))],
      [counters.length, () => within(w.compute("add", ADDRESS, id, random.pick(counters)))],
      [mayMeet ? 1 : 0, () => within(w.compute("shr", ADDRESS, w.register(w.data()), 11))],
      [mayMeet ? 1 : 0, () => within(w.compute("or", ADDRESS, step(), 0))],
      [mayMeet ? 0.5 : 0, () => within(w.compute("shr", ADDRESS, id, 1))],
    ]);
  }

  /** An index that is linear in the thread's id, and lies in either array. */
  private linearElement(): Lines {
    const w = this.writer;
    const { random, threads } = w;
    const [id, at] = [w.register(0), w.register(ADDRESS)];
    const terms = [1, 1, 2, threads / 2, threads, w.uniforms[0]];
    const counter = w.register(COUNTER + (w.loops.at(-1) ?? 0));
    return random.choose([
      [4, () => w.compute("add", ADDRESS, id, random.pick(terms))],
      [1, () => [...w.compute("shl", ADDRESS, id, 1), ...w.compute("add", ADDRESS, at, random.between(0, 1))]],
      [1, () => [...w.compute("mul", ADDRESS, id, -1), ...w.compute("add", ADDRESS, at, threads - 1)]],
      [2 * w.loops.length, () => w.compute("add", ADDRESS, id, counter)],
    ]);
  }

  /** One access, among groups of `span` threads. */
  private access(span: number, isLinear: boolean): Lines {
    const w = this.writer;
    const { random, scale } = w;
    const space = random.pick(w.spaces);
    const at = (mayMeet: boolean, rest: (offset: number) => Lines): Lines => [
      ...(isLinear ? this.linearElement() : this.element(span, mayMeet)),
      ...w.scaled(ADDRESS, scale),
      ...rest(isLinear || random.chance(0.75) ? 0 : w.threads * scale),
    ];
    const bytes = random.chance(0.8) ? scale : Math.min(scale, random.pick([1, 2, 4]));
    const part = bytes * random.between(0, scale / bytes - 1);
    const atomic = (returns: boolean): Lines => [
      ...w.operand(TEMPORARY + 1),
      ...at(!returns, (offset) => w.atomic(space, offset, random.pick(OPERATION_NAMES), TEMPORARY + 1, returns)),
      ...(returns ? w.mix(w.register(LOADED)) : []),
    ];
    return random.choose([
      [4, () => at(false, (offset) => w.store(space, offset + part, bytes, bytes > 4 ? DATA : w.data()))],
      [4, () => at(true, (offset) => w.loadAndMix(space, offset + part, bytes))],
      [scale >= 4 ? 1 : 0, () => atomic(false)],
      [scale >= 4 ? 0.7 : 0, () => atomic(true)],
    ]);
  }

  /** The last steps of a tree reduction, within the first wave. */
  private tree(depth: number): Lines {
    const w = this.writer;
    const space = w.random.pick(w.spaces);
    const bytes = Math.min(w.scale, 4);
    const step = (stride: number): Lines =>
      w.below(0, stride, depth, () => [
        ...w.scaled(0, w.scale),
        ...w.load(space, stride * w.scale, bytes),
        ...w.compute("or", TEMPORARY, w.register(LOADED), 0),
        ...w.load(space, 0, bytes),
        ...w.compute("add", TEMPORARY, w.register(TEMPORARY), w.register(LOADED)),
        ...w.store(space, 0, bytes, TEMPORARY),
      ]);
    return [4, 2, 1].slice(w.random.between(0, 1)).flatMap(step);
  }

  /** One thread of each group stores to an element that the others may read. */
  private post(span: number, depth: number): Lines {
    const w = this.writer;
    return [
      ...w.compute("and", TEMPORARY, w.register(0), span - 1),
      ...w.below(TEMPORARY, 1, depth, () => [
        ...this.element(span, true),
        ...w.scaled(ADDRESS, w.scale),
        ...w.store(w.random.pick(w.spaces), 0, w.scale, DATA),
      ]),
    ];
  }

  statement(depth: number): Lines {
    const w = this.writer;
    const { random, isOneWave } = w;
    const widest = lowestBit(w.threads);
    const span = Math.min(widest, random.pick([8, w.lanes, w.lanes]));
    return random.choose([
      [10, () => this.access(span, isOneWave && random.chance(0.4))],
      [1, () => this.post(span, depth)],
      [0.5, () => this.tree(depth)],
      [0.5, () => w.fence()],
      [depth === 0 ? 1 : 0.3, () => w.barrier()],
      [isOneWave ? 0 : 1.5, () => [...w.barrier(), ...this.access(widest, random.chance(0.5)), ...w.barrier()]],
    ]);
  }
}
