/**
 * Whether two threads may meet at the same bytes, with one of them writing. Accesses that the rules cannot tell from each
 * other share a footprint, and sets of footprints are bits, so each pair is judged at most once.
 */
import { shapeOf } from "../../analysis/shape.js";
import { Uses } from "../../analysis/uses.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import type { MemoryAccess } from "../../ir/ops/guest-memory.js";
import type { Span } from "../../resources/trace/ranges.js";
import { withoutConstant } from "../../resources/trace/tracer.js";
import { overBudget } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import { intTable } from "../../support/tables.js";
import type { Access } from "./accesses.js";
import { type Floor, floorOf, type Name, Names, Sum, type Term } from "./addresses.js";
import { type MemoryObject, SHARED } from "./objects.js";
import { COMMUTING, RULES } from "./rules.js";
import { ANY_WORD, Spans } from "./spans.js";
import { type Guard, Lanes, Threads } from "./threads.js";
import type { Traffic } from "./traffic.js";

/** An address but for its constant. */
interface Shape {
  readonly id: number;
  readonly sum: Sum;
}

export interface Footprint {
  readonly bit: bigint;
  readonly object: MemoryObject;
  readonly writes: boolean;
  readonly shape: Shape;
  readonly guard: Guard;
  readonly constant: number;
  readonly bytes: number;
  /** Equal for atomics whose order cannot be seen. */
  readonly commutes: string | undefined;
  /** What its guard's limit is, if all its lanes agree on that. */
  readonly limit: Name | null;
  /** An access of shared memory whose own branches may bound it, and which therefore has the footprint alone. */
  readonly site: Inst | null;
  lanes: Lanes | null;
  span: Span | null;
  readonly floor: Floor | undefined;
  /** By scope: the earlier footprints that were judged, and those of them that it meets. */
  readonly judged: bigint[];
  readonly met: bigint[];
}

/** A scope: any two threads of the workgroup, at any time. The others are the depth of the outermost loop that went round between two lanes of a wave, or 0. */
export const ACROSS_WAVES = -1;

const CHECKS = Object.values(RULES);

export class Meetings {
  private readonly footprints = new Map<Inst | string, Footprint>();
  private readonly names: Names;
  private readonly threads: Threads;
  private readonly byBit: Footprint[] = [];
  private readonly shapes = new Map<string, [Shape, number]>();
  private readonly lanes = new Map<string, Lanes>();
  private readonly spans: Spans;
  private writing = 0n;
  private pairs = 0;
  private uses: Uses | undefined;

  constructor(private readonly traffic: Traffic) {
    this.threads = new Threads(traffic.fn, traffic.workgroup);
    this.spans = new Spans(traffic.fn, this.threads, traffic.objects);
    this.names = new Names(traffic, shapeOf(traffic.fn).loops);
  }

  footprintOf(inst: Inst): Footprint {
    return getOrMake(this.footprints, inst, () => this.describe(this.traffic.contested.get(inst)!));
  }

  bitOf(inst: Inst): bigint {
    return this.footprintOf(inst).bit;
  }

  /** Those of some earlier footprints that an access may meet in a scope. Unless `all` are wanted, one is enough. */
  among(earlier: bigint, scope: number, later: Inst, all = false): bigint {
    const rivals = later.op.effects & Effect.Writes ? earlier : earlier & this.writing;
    if (rivals === 0n) return 0n;
    const y = this.footprintOf(later);
    let judged = y.judged[scope + 1] ?? 0n;
    let met = y.met[scope + 1] ?? 0n;
    const open = rivals & ~judged;
    if (open === 0n || (!all && (met & earlier) !== 0n)) return met & earlier;
    const digits = open.toString(2);
    for (let at = 0; at >= 0; at = digits.indexOf("1", at + 1)) {
      const x = this.byBit[digits.length - 1 - at]!;
      judged |= x.bit;
      if (!this.meet(x, y, scope)) continue;
      met |= x.bit;
      if (!all) break;
    }
    y.judged[scope + 1] = judged;
    y.met[scope + 1] = met;
    return met & earlier;
  }

  lanesOf(footprint: Footprint): Lanes {
    const { id, sum } = footprint.shape;
    const { guard } = footprint;
    footprint.lanes ??= getOrMake(this.lanes, `${id} ${guard.id}`, () => {
      const known = intTable(this.traffic.workgroup.threads);
      for (const [value, factor] of sum.tabled) {
        const table = this.threads.tableOf(value)!;
        for (const thread of guard.threads) known[thread]! += Math.imul(table[thread]!, factor);
      }
      return new Lanes(guard.threads, known);
    });
    return footprint.lanes;
  }

  /** Whether a value is the same for all threads at all times. */
  isConstant(value: Inst): boolean {
    return (this.names.at(value, value.block ?? this.traffic.fn.blocks[0]!)?.depth ?? 0) < 0;
  }

  /** Of the number in a term, wherever it is computed. */
  spanOfTerm(term: Term): Span {
    if (term.name === null) return term.range;
    if (term.name.span) return term.name.span;
    const [[least, most], [first, last]] = [this.spans.of(term.value), term.start ? this.spans.of(term.start) : [0, 0]];
    term.name.span = [Math.ceil((least - last) / term.unit), Math.floor((most - first) / term.unit)];
    return term.name.span;
  }

  /** Of its first byte in shared memory: by its terms, and by the values that they were made of, under their branches. */
  spanOf(footprint: Footprint): Span {
    const { object, site, constant, shape } = footprint;
    if (footprint.span || object !== SHARED) return footprint.span ?? [0, Infinity];
    const { lowest, highest } = this.lanesOf(footprint);
    const byTerms = spanOfSum(
      lowest + constant,
      highest + constant,
      shape.sum.terms.map((term) => [term.factor, this.spanOfTerm(term)]),
    );
    const whole = site && new Sum(this.threads).add(site.args[1]!, 1);
    const boundAtSite = ([value, factor]: [Inst, number]): [number, Span] => [
      factor,
      this.spans.of(value, this.spans.factsIn(site!.block!)),
    ];
    const [least, most] = whole
      ? spanOfSum(whole.constant, whole.constant, [...whole.tabled, ...whole.values].map(boundAtSite))
      : byTerms;
    footprint.span = [Math.max(least, byTerms[0]), Math.min(most, byTerms[1])];
    return footprint.span;
  }

  private meet(x: Footprint, y: Footprint, scope: number): boolean {
    if (!this.traffic.mayConflict(x, y)) return false;
    if (overBudget("racePairs", ++this.pairs)) return true;
    const isSame = ({ name }: Term): boolean => name !== null && (scope === 0 || name.depth < Math.max(scope, 0));
    const terms = [...x.shape.sum.terms];
    for (const term of y.shape.sum.terms) {
      const at = isSame(term) ? terms.findIndex(({ name }) => name === term.name) : -1;
      const factor = ((at < 0 ? 0 : terms.splice(at, 1)[0]!.factor) - term.factor) | 0;
      if (factor !== 0) terms.push({ ...term, factor });
    }
    terms.sort((a, b) => Math.abs(a.factor) - Math.abs(b.factor));
    const { threads, waveSize } = this.traffic.workgroup;
    const pair = { x, y, terms, group: scope === ACROSS_WAVES ? threads : waveSize, isSame };
    return !CHECKS.some((isFree) => isFree(pair, this));
  }

  private describe(access: Access): Footprint {
    const { inst, object, writes } = access;
    const [shape, constant, bytes] = this.placeOf(access);
    const guard = this.threads.guardOf(inst);
    const limit = guard.limit ? this.names.at(guard.limit[1], inst.block!) : null;
    const site = object === SHARED && shape.sum.terms.length > 0 ? inst : null;
    const { atomic, bytes: width } = (inst.data ?? {}) as MemoryAccess;
    if (COMMUTING.has(atomic)) this.uses ??= new Uses(this.traffic.fn);
    const commutes = COMMUTING.has(atomic) && this.uses!.count(inst) === 0 ? `${atomic} ${width}` : undefined;
    const floor = guestAccessOf(inst)?.space === "global" ? floorOf(inst.args[1]!) : undefined;
    const key = `${floor?.base.id} ${floor?.least} ${object.id} ${shape.id} ${guard.id} ${limit?.id} ${site?.id} ${constant} ${bytes} ${commutes ?? writes}`;
    return getOrMake(this.footprints, key, () => {
      const bit = 1n << BigInt(this.byBit.length);
      if (writes) this.writing |= bit;
      this.byBit.push({
        bit,
        object,
        writes,
        shape,
        guard,
        limit,
        site,
        floor,
        constant,
        bytes,
        commutes,
        lanes: null,
        span: null,
        judged: [],
        met: [],
      });
      return this.byBit.at(-1)!;
    });
  }

  /** Accesses mostly differ from others by a constant, so their sums are kept by the rest. */
  private placeOf({ inst, place: find }: Access): [shape: Shape, constant: number, bytes: number] {
    const { parts = [[inst, 1]], offset = 0, bytes = 1 } = find() ?? {};
    const { names, shapes } = this;
    let [key, constant] = [`${names.loops.of(inst.block!)?.header.id}`, offset];
    const bases = parts.map(([value, factor]) => {
      const [base, added] = withoutConstant(value);
      [key, constant] = [`${key} ${base.id}*${factor}`, constant + Math.imul(added, factor)];
      return base;
    });
    const [shape, rest] = getOrMake(shapes, key, (): [Shape, number] => {
      const sum = new Sum(this.threads);
      if (bases[0] === inst) sum.terms.push({ factor: 1, name: null, range: ANY_WORD });
      else bases.reduce((all, base, at) => all.add(base, parts[at]![1]), sum).expand(names, inst.block!);
      let name = "";
      for (const [{ id }, factor] of sum.tabled) name += `${id}*${factor} `;
      for (const term of sum.terms) name += `${term.name ? `#${term.name.id}` : term.range}*${term.factor} `;
      return [getOrMake(shapes, name, (): [Shape, number] => [{ id: shapes.size, sum }, 0])[0], sum.constant];
    });
    return [shape, (constant + rest) | 0, bytes];
  }
}

function spanOfSum(start: number, end: number, parts: readonly [factor: number, span: Span][]): Span {
  let [least, most] = [start, end];
  for (const [factor, span] of parts) {
    least += factor * span[factor > 0 ? 0 : 1];
    most += factor * span[factor > 0 ? 1 : 0];
  }
  return least >= 0 && most <= ANY_WORD[1] ? [least, most] : ANY_WORD;
}
