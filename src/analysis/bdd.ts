/**
 * Boolean functions as reduced, ordered binary decision diagrams (Bryant, 1986). A function is a node's number, so two
 * are equal just where their numbers are. A variable is a level, and higher levels lie nearer the root.
 */
import { overBudget } from "../support/budgets.js";
import { intTable } from "../support/tables.js";

export type Bdd = number;
export const NEVER = 0;
export const ALWAYS = 1;

const CACHE_SIZE = 1 << 10;
const hashOf = (a: number, b: number, c: number): number =>
  (Math.imul(a, 0x9e3779b1) + Math.imul(b, 0x85ebca6b) + Math.imul(c, 0xc2b2ae35)) >>> 10;

export class Bdds {
  /** Set once a budget is spent. No result means anything from then on. */
  exhausted = false;
  private readonly levels = [-1, -1];
  private readonly lows = [NEVER, ALWAYS];
  private readonly highs = [NEVER, ALWAYS];
  private nodes = intTable(256);
  /** Three operands and the result of recent calls of `choose`. */
  private readonly cache = intTable(4 * CACHE_SIZE);
  private readonly small = new Set<Bdd>();
  private steps = 0;

  variable(level: number): Bdd {
    return this.node(level, NEVER, ALWAYS);
  }

  not(f: Bdd): Bdd {
    return this.choose(f, NEVER, ALWAYS);
  }

  and(f: Bdd, g: Bdd): Bdd {
    return this.choose(f, g, NEVER);
  }

  or(f: Bdd, g: Bdd): Bdd {
    return this.choose(f, ALWAYS, g);
  }

  /** `f ? g : h`. */
  choose(f: Bdd, g: Bdd, h: Bdd, depth = 0): Bdd {
    if (f <= ALWAYS || g === h) return f === NEVER ? h : g;
    if (g === ALWAYS && h === NEVER) return f;
    const { cache, levels, lows, highs } = this;
    const at = 4 * (hashOf(f, g, h) & (CACHE_SIZE - 1));
    if (cache[at] === f && cache[at + 1] === g && cache[at + 2] === h) return cache[at + 3]!;
    if (this.spends(depth)) return ALWAYS;
    const top = Math.max(levels[f]!, levels[g]!, levels[h]!);
    const side = (node: Bdd, children: Bdd[]): Bdd => (levels[node] === top ? children[node]! : node);
    const low = this.choose(side(f, lows), side(g, lows), side(h, lows), depth + 1);
    const result = this.node(top, low, this.choose(side(f, highs), side(g, highs), side(h, highs), depth + 1));
    cache[at] = f;
    cache[at + 1] = g;
    cache[at + 2] = h;
    cache[at + 3] = result;
    return result;
  }

  /**
   * A function that replaces, all at once, the variables from `first` up. Where `replacement` gives null, the result
   * holds if it does for either value of the variable.
   */
  substitution(first: number, replacement: (level: number) => Bdd | null): (f: Bdd) => Bdd {
    let done: Map<Bdd, Bdd> | undefined;
    const apply = (f: Bdd, depth = 0): Bdd => {
      if (this.levels[f]! < first) return f;
      done ??= new Map();
      if (!done.has(f) && !this.spends(depth)) {
        const [low, high] = [apply(this.lows[f]!, depth + 1), apply(this.highs[f]!, depth + 1)];
        const by = replacement(this.levels[f]!);
        done.set(f, by === null ? this.or(low, high) : this.choose(by, high, low));
      }
      return done.get(f) ?? ALWAYS;
    };
    return (f) => apply(f);
  }

  /** A function of at most `most` nodes that holds wherever `f` does. It forgets the lowest variables. */
  widened(f: Bdd, most: number): Bdd {
    if (f <= ALWAYS || this.small.has(f)) return f;
    const { levels, lows, highs } = this;
    const nodes = new Set([f]);
    for (const node of nodes) if (node > ALWAYS) nodes.add(lows[node]!).add(highs[node]!);
    if (nodes.size <= most) {
      this.small.add(f);
      return f;
    }
    // A node's children are older than it is.
    const kept = [...nodes].sort((a, b) => levels[b]! - levels[a]! || b - a).slice(0, most / 2);
    const cut = new Map([[NEVER, NEVER]]);
    for (const node of kept.sort((a, b) => a - b)) {
      cut.set(node, this.node(levels[node]!, cut.get(lows[node]!) ?? ALWAYS, cut.get(highs[node]!) ?? ALWAYS));
    }
    return cut.get(f)!;
  }

  private spends(depth: number): boolean {
    this.exhausted ||= overBudget("bitSteps", ++this.steps) || overBudget("bitVariables", depth);
    return this.exhausted;
  }

  private node(level: number, low: Bdd, high: Bdd): Bdd {
    if (low === high) return low;
    const { levels, lows, highs } = this;
    if (2 * levels.length > this.nodes.length) {
      this.nodes = intTable(4 * this.nodes.length);
      for (let old = 2; old < levels.length; old++)
        this.nodes[this.placeOf(levels[old]!, lows[old]!, highs[old]!)] = old;
    }
    const place = this.placeOf(level, low, high);
    if (this.nodes[place] === 0) {
      this.nodes[place] = levels.push(level) - 1;
      lows.push(low);
      highs.push(high);
    }
    return this.nodes[place]!;
  }

  private placeOf(level: number, low: Bdd, high: Bdd): number {
    const { nodes } = this;
    for (let place = hashOf(level, low, high); ; place++) {
      const node = nodes[place & (nodes.length - 1)]!;
      const isSame = this.levels[node] === level && this.lows[node] === low && this.highs[node] === high;
      if (node === 0 || isSame) return place & (nodes.length - 1);
    }
  }
}
