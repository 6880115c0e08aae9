/**
 * A few accesses whose indexes are one sum of terms, each time with a small change. Lanes then just meet or just miss,
 * which is where a proof that they lie apart goes wrong.
 */
import { ADDRESS, COUNTER, DATA, LOADED, TEMPORARY } from "./listing.js";
import type { Lines, Source, Writer } from "./writer.js";

/** Leaves a small number in the first temporary. */
type Term = () => Lines;

/** Room for terms that count down. */
const FIRST_ELEMENT = 16;
const THIRDS = 0xaaaaaaab;

export class Formula {
  private terms: [term: Term, factor: number][] | undefined;

  constructor(private readonly writer: Writer) {}

  statement(depth: number): Lines {
    const { random } = this.writer;
    const nested = depth < 2 ? 1 : 0;
    const inner = (): Lines => Array.from({ length: random.between(1, 2) }, () => this.statement(depth + 1)).flat();
    return random.choose([
      [6, () => this.access()],
      [2 * nested, () => this.guarded(depth, inner)],
      [1.5 * nested, () => this.counting(depth, inner)],
      [0.5 * nested, () => this.halving(depth)],
    ]);
  }

  private counter(): Source {
    const { loops, uniforms } = this.writer;
    return loops.length > 0 ? this.writer.register(COUNTER + loops.at(-1)!) : uniforms[0];
  }

  private term(): Term {
    const w = this.writer;
    const { random } = w;
    const [id, own, data] = [0, TEMPORARY, w.data()].map((index) => w.register(index)) as [string, string, string];
    const [bits, shift] = [random.pick([1, 1, 3, 7]), random.between(1, 4)];
    const step = (name: Parameters<Writer["compute"]>[0], a: Source, b: Source): Lines =>
      w.compute(name, TEMPORARY, a, b);
    const third = (): Lines => [...step("mulHigh", id, THIRDS), ...step("shr", own, 1)];
    return random.choose<Term>([
      [1, () => () => step("shr", id, shift)],
      [1, () => () => step("and", id, bits)],
      [1, () => () => step("xor", id, bits)],
      [3, () => () => [...step("shr", data, 9), ...step("and", own, bits)]],
      [1, () => () => [...step("shr", data, 29), ...step("umin", own, bits + 1)]],
      [2, () => () => step("or", w.uniforms[0], 0)],
      [3, () => () => step("or", this.counter(), 0)],
      [1, () => () => [...step("add", id, this.counter()), ...step("and", own, 4 * bits + 3)]],
      [0.5, () => third],
      [0.5, () => () => [...third(), ...step("mul", own, -3), ...step("add", own, id)]],
    ]);
  }

  private index(): Lines {
    const w = this.writer;
    const { random } = w;
    const factor = (): number => random.pick([1, 1, 1, 2, 4, -1, w.threads]);
    const ids: Term = () => w.compute("or", TEMPORARY, w.register(0), 0);
    this.terms ??= [
      [ids, random.pick([1, 1, 2, 3, 4, 8])],
      ...Array.from({ length: random.between(0, 2) }, (): [Term, number] => [this.term(), factor()]),
    ];
    const at = random.between(0, this.terms.length);
    const terms = random.chance(0.3)
      ? this.terms.toSpliced(at, random.between(0, 1), [this.term(), factor()])
      : this.terms;
    const constant = FIRST_ELEMENT + random.pick([0, 0, 0, 0, 1, 1, -1, 2, 3, 4, 7, 8, w.threads - 1, w.threads]);
    return [
      ...w.compute("or", ADDRESS, constant, 0),
      ...terms.flatMap(([term, by]) => [
        ...term(),
        ...(by === 1 ? [] : w.compute("mul", TEMPORARY, w.register(TEMPORARY), by)),
        ...w.compute("add", ADDRESS, w.register(ADDRESS), w.register(TEMPORARY)),
      ]),
    ];
  }

  private access(): Lines {
    const w = this.writer;
    const { random } = w;
    const [space, scale] = [random.pick(w.spaces), Math.min(w.scale, 8)];
    const bytes = random.pick([scale, scale, Math.min(scale, 4), Math.min(scale, 2)]);
    const part = bytes * random.between(0, scale / bytes - 1);
    return [
      ...this.index(),
      ...w.scaled(ADDRESS, scale),
      ...random.choose([
        [3, () => w.store(space, part, bytes, bytes > 4 ? DATA : w.data())],
        [3, () => w.loadAndMix(space, part, bytes)],
        [
          bytes === 4 ? 2 : 0,
          () => w.atomic(space, part, random.pick(["add", "add", "xor"] as const), w.data(), false),
        ],
      ]),
    ];
  }

  /** Under a test of the thread's id or of a term, from above or from below. */
  private guarded(depth: number, inner: () => Lines): Lines {
    const w = this.writer;
    const { random } = w;
    const limit = random.pick([1, 2, 4, 8, 9, 16, w.uniforms[0], this.counter()]);
    if (random.chance(0.5)) return w.below(0, limit, depth, inner);
    const value = random.chance(0.5)
      ? this.term()()
      : w.compute("add", TEMPORARY, w.register(0), -random.pick([1, 8, 16]));
    return [...value, ...w.below(TEMPORARY, limit, depth, inner)];
  }

  private counting(depth: number, inner: () => Lines): Lines {
    const w = this.writer;
    const { random, threads } = w;
    const counter = w.register(COUNTER + depth);
    const [start, step, limit] = random.pick<[Source, Source, Source]>([
      [0, 1, random.between(2, 4)],
      [0, 1, w.uniforms[0]],
      [w.uniforms[0], 2, 9],
      [w.register(0), threads, 2 * threads + 5],
      [w.register(0), 16, 48],
    ]);
    return [
      ...w.compute("or", COUNTER + depth, start, 0),
      ...w.repeat(limit, depth, () => [
        ...inner(),
        ...w.compute("add", COUNTER + depth, counter, step),
        ...w.compute("or", TEMPORARY, counter, 0),
      ]),
    ];
  }

  /** A tree reduction, which may reach one lane too far or one element too near. */
  private halving(depth: number): Lines {
    const w = this.writer;
    const { random } = w;
    const [space, stride] = [random.pick(w.spaces), w.register(COUNTER + depth)];
    const step = (): Lines => [
      ...w.compute("add", ADDRESS, w.register(0), stride),
      ...w.scaled(ADDRESS, 4),
      ...w.load(space, random.pick([4, 4, 0]), 4),
      ...w.mix(w.register(LOADED), DATA),
      ...w.scaled(0, 4),
      ...w.store(space, 4, 4, DATA),
    ];
    return [
      ...w.compute("or", COUNTER + depth, 8, 0),
      ...w.repeat(8, depth, () => [
        ...w.compute("add", TEMPORARY + 1, stride, random.pick([0, 0, 1])),
        ...w.below(0, w.register(TEMPORARY + 1), depth + 1, step),
        ...(random.chance(0.6) ? w.barrier() : []),
        ...w.compute("shr", COUNTER + depth, stride, 1),
        ...w.compute("add", TEMPORARY, stride, -1),
      ]),
    ];
  }
}
