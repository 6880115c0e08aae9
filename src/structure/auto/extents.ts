/**
 * Decides how far each loop reaches. The smallest loop leaves out every path that ends in a break or a return, so it
 * has several exits, and a guard must tell them apart afterwards. Taking such paths in saves the guard:
 *
 *   loop { if (c) { next = A; break } ... }          loop { if (c) { A; break } ... }
 *   if (next == A) { A }                        →    M
 *   M
 *
 * But code inside a loop runs once for every turn in which some lane reaches it, and code after the loop runs once
 * for all lanes. So without a hint only small paths are taken in, none with a convergent operation, and only where that
 * leaves fewer exits.
 */
import type { Ordering } from "./dominators.js";
import { hasBackEdge, LoopForest } from "./loops.js";
import type { Loop, Node } from "./nodes.js";

/** The most instructions on a path that is taken in. */
const MAX_PATH_WEIGHT = 160;
/** The same for the path from the loop's own test, which most lanes take. */
const MAX_MAIN_PATH_WEIGHT = 32;

/** The number of edges from a loop to each node outside it. */
type Exits = Map<Node, number>;

export function findLoops(ordering: Ordering): Loop[] {
  const forest = new LoopForest(ordering.nodes);
  const exitsOf = new Map<Loop, Exits>();
  for (let order = ordering.nodes.length - 1; order >= 0; order--) {
    const header = ordering.nodes[order]!;
    if (!header.hintedAsLoop && !hasBackEdge(header)) continue;
    const members = forest.addNaturalLoop(header);
    const extent = new Extent(header.heads!, forest, ordering.byDominance, exitsOf);
    extent.grow(members);
  }
  return forest.loops;
}

class Extent {
  private readonly exits: Exits = new Map();

  constructor(
    private readonly loop: Loop,
    private readonly forest: LoopForest,
    private readonly byDominance: readonly Node[],
    private readonly exitsOf: Map<Loop, Exits>,
  ) {
    exitsOf.set(loop, this.exits);
  }

  grow(members: readonly Node[]): void {
    this.countExits(members);
    const { header } = this.loop;
    const merge = header.mergeHint?.target;
    // A merge inside the loop belongs to a selection that happens to start the loop.
    if (header.hintedAsLoop || (merge && this.exits.has(merge))) this.growUpTo(merge);
    else if (this.exits.size > 1) for (const path of this.pathsWorthTaking()) this.takePath(path);
  }

  private growUpTo(merge: Node | undefined): void {
    // A map's iterator also visits what is added meanwhile, and `countExits` adds a node again on every new edge.
    for (const exit of this.exits.keys()) {
      if (exit !== merge && this.isReachedOnlyFrom(this.exits, exit)) this.takePath(exit);
    }
  }

  /** Tries taking paths in, smallest first and the main one last, and keeps the shortest run that did best. */
  private pathsWorthTaking(): Node[] {
    const exits = new Map(this.exits);
    const main = this.mainExit();
    const mayTake = (exit: Node, maxWeight: number): boolean =>
      exit.dominatedWeight <= maxWeight && !exit.dominatesConvergent && this.isReachedOnlyFrom(exits, exit);
    const isSidePath = (exit: Node): boolean => exit !== main && mayTake(exit, MAX_PATH_WEIGHT);

    const paths = [...exits.keys()].filter(isSidePath).sort((a, b) => a.dominatedWeight - b.dominatedWeight);
    let best = { exits: exits.size, paths: 0 };
    for (let taken = 0; exits.size > 1; taken++) {
      if (taken === paths.length) {
        if (!main || !mayTake(main, MAX_MAIN_PATH_WEIGHT)) break;
        paths.push(main);
      }
      const path = paths[taken]!;
      exits.delete(path);
      for (const target of this.targetsLeaving(path)) {
        exits.set(target, (exits.get(target) ?? 0) + 1);
        if (isSidePath(target)) paths.push(target);
      }
      if (exits.size < best.exits) best = { exits: exits.size, paths: taken + 1 };
    }
    return paths.slice(0, best.paths);
  }

  /** Where the loop's own test leads: the one at its end, or else the one at its start. */
  private mainExit(): Node | undefined {
    const { header } = this.loop;
    const exitOf = (node: Node): Node | undefined => node.exits.find((edge) => this.exits.has(edge.target))?.target;
    const latch = header.incoming.findLast((edge) => header.dominates(edge.source))!.source;
    if (latch.loop === this.loop && exitOf(latch)) return exitOf(latch);
    let test = header;
    while (test.exits.length === 1 && test.exits[0]!.target.incoming.length === 1) test = test.exits[0]!.target;
    return exitOf(test);
  }

  private isReachedOnlyFrom(exits: Exits, node: Node): boolean {
    const edges = exits.get(node);
    if (edges === undefined || !this.loop.header.dominates(node)) return false;
    const entering = node.heads ? node.incoming.filter((edge) => !node.dominates(edge.source)) : node.incoming;
    return edges === entering.length;
  }

  /** A path is an exit with all that it dominates. */
  private nodesOn(path: Node): Node[] {
    return this.byDominance.slice(path.dominatorIndex, path.dominatorIndex + path.dominatedCount);
  }

  private targetsLeaving(path: Node): Node[] {
    const targets = this.nodesOn(path).flatMap((node) => node.edges.map((edge) => edge.target));
    return targets.filter((target) => !path.dominates(target));
  }

  private takePath(path: Node): void {
    this.exits.delete(path);
    const added: Node[] = [];
    for (const node of this.nodesOn(path)) {
      const member = this.forest.take(this.loop, node);
      if (member) added.push(member);
    }
    this.countExits(added);
  }

  private countExits(members: readonly Node[]): void {
    for (const member of members) {
      const inner = member.heads === this.loop ? undefined : member.heads;
      if (inner) {
        for (const [target, edges] of this.exitsOf.get(inner)!) this.countExit(target, edges);
        this.exitsOf.delete(inner);
      } else {
        for (const { target } of member.edges) this.countExit(target, 1);
      }
    }
  }

  private countExit(target: Node, edges: number): void {
    if (this.forest.outermost(target) === this.loop) return;
    const total = (this.exits.get(target) ?? 0) + edges;
    this.exits.delete(target);
    this.exits.set(target, total);
  }
}
