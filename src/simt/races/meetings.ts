/**
 * Whether two lanes may meet at the same bytes, with one of them writing. Accesses that no rule can tell from each other
 * share a footprint, and sets of footprints are bits, so each pair is judged at most once.
 */
import { waveUniformity, workgroupUniformity } from "../../analysis/agreement.js";
import { shapeOf } from "../../analysis/shape.js";
import { Uses } from "../../analysis/uses.js";
import type { Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import type { MemoryAccess } from "../../ir/ops/guest-memory.js";
import type { Span } from "../../resources/trace/ranges.js";
import { overBudget } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import { intTable } from "../../support/tables.js";
import type { Access } from "./accesses.js";
import { Addresses, type Name, type Sum, type Term } from "./addresses.js";
import { comparisonOf, type Guard, listGuards } from "./bounds.js";
import { Lanes } from "./lanes.js";
import { type MemoryObject, SHARED } from "./objects.js";
import { COMMUTING, RULES } from "./rules.js";
import type { Traffic } from "./traffic.js";

export interface Footprint {
  readonly bit: bigint;
  readonly object: MemoryObject;
  readonly writes: boolean;
  readonly lanes: Lanes;
  readonly constant: number;
  readonly terms: readonly Term[];
  readonly bytes: number;
  /** Of its first byte, in shared memory. */
  readonly range: Span;
  /** For values that its guards keep above something with a table: that table. */
  readonly below: ReadonlyMap<Name, Int32Array>;
  /** Equal for atomics whose order cannot be seen. */
  readonly commutes: string | undefined;
  /** By the depth of the loop that turned: the earlier footprints that were judged, and those of them that it meets. */
  readonly judged: bigint[];
  readonly met: bigint[];
}

const ANY: Span = [0, 2 ** 32 - 1];
const ANYWHERE: Sum = { constant: 0, tabled: new Map(), terms: [{ name: null, factor: 1, range: ANY }] };
const CHECKS = Object.values(RULES);

export class Meetings {
  readonly addresses: Addresses;
  private readonly footprints: Footprint[] = [];
  private readonly known = new Map<Inst | string, Footprint>();
  private readonly lanes = new Map<string, [id: number, lanes: Lanes]>();
  private writing = 0n;
  private pairs = 0;
  private uses: Uses | undefined;

  /** `together` is the size of the groups of threads to look within: a wave, or the workgroup. */
  constructor(
    private readonly traffic: Traffic,
    private readonly together: number,
  ) {
    const { fn, workgroup } = traffic;
    const uniformity = together > workgroup.waveSize ? workgroupUniformity(fn) : waveUniformity(fn);
    this.addresses = new Addresses(traffic.bounds, shapeOf(fn).loops, uniformity);
  }

  bitOf(inst: Inst): bigint {
    return this.footprintOf(inst)?.bit ?? 0n;
  }

  /** Those of some earlier footprints that an access may meet. `turned` is the depth of the outermost loop that went round since, or 0. */
  among(earlier: bigint, turned: number, later: Inst): bigint {
    const y = earlier === 0n ? undefined : this.footprintOf(later);
    if (y === undefined) return 0n;
    const judged = y.judged[turned] ?? 0n;
    let met = y.met[turned] ?? 0n;
    const open = (y.writes ? earlier : earlier & this.writing) & ~judged;
    if (open === 0n) return met & earlier;
    const digits = open.toString(2);
    for (let at = digits.indexOf("1"); at >= 0; at = digits.indexOf("1", at + 1)) {
      const x = this.footprints[digits.length - 1 - at]!;
      if (this.meet(x, y, turned)) met |= x.bit;
    }
    y.judged[turned] = judged | open;
    y.met[turned] = met;
    return met & earlier;
  }

  private meet(x: Footprint, y: Footprint, turned: number): boolean {
    if (!this.traffic.mayConflict(x, y)) return false;
    if (overBudget("racePairs", ++this.pairs)) return true;
    const isSame = ({ name }: Term): boolean => name !== null && (turned === 0 || name.depth < turned);
    const terms = [...x.terms];
    for (const term of y.terms) {
      const at = isSame(term) ? terms.findIndex(({ name }) => name === term.name) : -1;
      const factor = ((at < 0 ? 0 : terms.splice(at, 1)[0]!.factor) - term.factor) | 0;
      if (factor !== 0) terms.push({ name: term.name, factor, range: term.range });
    }
    const pair = { x, y, terms: terms.sort((a, b) => Math.abs(a.factor) - Math.abs(b.factor)), isSame };
    return !CHECKS.some((isFree) => isFree(pair));
  }

  footprintOf(inst: Inst): Footprint | undefined {
    const access = this.traffic.contested.get(inst);
    return access && getOrMake(this.known, inst, () => this.describe(access));
  }

  private describe({ inst, object, writes, place: placeOf }: Access): Footprint {
    const { addresses, footprints } = this;
    const { bounds } = addresses;
    const block = inst.block!;
    const outer = bounds.guardsOf(block);
    const guards = listGuards(inst.op.effects & Effect.Predicated ? bounds.guarded(outer, inst.args[0]!, true) : outer);
    const place = placeOf();
    const sum = place ? addresses.sumOf(place.parts, block, guards) : ANYWHERE;
    const [lanesId, lanes] = this.lanesOf(sum, guards);
    const below = new Map<Name, Int32Array>();
    for (const { less, more, gap } of guards.flatMap((guard) => comparisonOf(guard) ?? [])) {
      const name = gap === 1 && more.block && less.block && addresses.nameAt(more, block);
      if (name && bounds.tableOf(less) && bounds.rangeOf(less, [])[1] < 2 ** 31) below.set(name, bounds.tableOf(less)!);
    }
    const { atomic, bytes: width } = (inst.data ?? {}) as MemoryAccess;
    if (COMMUTING.has(atomic)) this.uses ??= new Uses(this.traffic.fn);
    const isBlind = COMMUTING.has(atomic) && this.uses!.count(inst) === 0;
    const commutes = isBlind ? `${atomic} ${width}` : undefined;
    const constant = (sum.constant + (place?.offset ?? 0)) | 0;
    const bytes = place?.bytes ?? 1;
    const range = object === SHARED ? addresses.rangeOf(inst.args[1]!, block, guards) : ANY;
    const terms = sum.terms.map(({ name, factor, range }) => `${name?.id} ${factor} ${range}`);
    const limits = below.size > 0 ? guards.map(({ condition, truth }) => `${condition.id}${truth}`) : "";
    const key = `${object.kind} ${object.words} ${writes} ${lanesId} ${constant} ${bytes} ${range} ${commutes} ${terms} ${limits}`;
    return getOrMake(this.known, key, () => {
      const bit = 1n << BigInt(footprints.length);
      if (writes) this.writing |= bit;
      footprints.push({
        bit,
        object,
        writes,
        lanes,
        constant,
        terms: sum.terms,
        bytes,
        range,
        below,
        commutes,
        judged: [],
        met: [],
      });
      return footprints.at(-1)!;
    });
  }

  private lanesOf({ tabled }: Sum, guards: readonly Guard[]): [number, Lanes] {
    const { bounds } = this.addresses;
    const tests = guards.filter(({ condition }) => bounds.tableOf(condition));
    const key = `${[...tabled].map(([{ id }, factor]) => `${id}*${factor}`)} ${tests.map(({ condition, truth }) => `${condition.id}${truth}`)}`;
    return getOrMake(this.lanes, key, () => {
      const known = intTable(this.traffic.workgroup.threads);
      for (const [value, factor] of tabled) {
        const table = bounds.tableOf(value)!;
        for (let thread = 0; thread < known.length; thread++) known[thread]! += Math.imul(table[thread]!, factor);
      }
      let threads = [...known.keys()];
      for (const { condition, truth } of tests) {
        const table = bounds.tableOf(condition)!;
        threads = threads.filter((thread) => (table[thread] !== 0) === truth);
      }
      return [this.lanes.size, new Lanes(threads, known, this.together)];
    });
  }
}
