/**
 * Writes one sequence of nodes so that each runs for just the jumps that go to it. Where no jump passes over a node,
 * that takes nothing. Otherwise one test of `next` does it, in the first of these forms that fits:
 *
 *   if (next != J) break;  J            the others all leave by one `break` or `continue`
 *   if (next == I) { I } else { J }     an earlier guard turned away only jumps to J, and I does not lead to J
 *   if (next == J) { J; K }             the guard stays open until a jump that it turned away has to get in
 */
import { checkNesting, equals, type IfStatement, ifThen, not, type Statement } from "../tree.js";
import { allGoTo, type Jumps, land, merged, NEXT } from "./jumps.js";
import type { Node } from "./nodes.js";
import type { Scope } from "./scope.js";

/** Deeper than this, guards in one sequence follow each other rather than nest. */
const MAX_NESTED_GUARD_DEPTH = 12;

/** What the tests of `next` cost, and which labels they were for. */
export class GuardTally {
  count = 0;
  readonly labels = new Set<number>();
}

interface OpenGuard {
  statement: IfStatement;
  /** The statements that the guard is one of. */
  outer: Statement[];
  /** The jumps that go past the branch being written. */
  waiting: Jumps;
}

export class Sequence {
  /** The jumps that reach the end of what is written so far. */
  jumps: Jumps = undefined;
  private readonly guards: OpenGuard[] = [];

  /** `body` is where the next statement goes. */
  constructor(
    public body: Statement[],
    readonly scope: Scope,
    private readonly outerDepth: number,
    private readonly tally: GuardTally,
  ) {}

  get depth(): number {
    return this.outerDepth + this.guards.length;
  }

  /** Makes the end of the sequence a place that the jumps to `node` reach, and no others. */
  admit(node: Node): void {
    this.letInWaitingJumps(node);
    if (!allGoTo(this.jumps!, node) && this.depth >= MAX_NESTED_GUARD_DEPTH) this.closeGuards(0, node);
    const jumps = this.jumps!;
    this.jumps = undefined;
    if (allGoTo(jumps, node)) {
      land(jumps, node);
      return;
    }
    this.tally.count++;
    this.tally.labels.add(node.label);
    checkNesting(this.depth + 1);
    jumps.tested = true;
    const passing = land(jumps, node)!;
    const isForNode = equals(NEXT, node.label);
    const way = this.scope.escape(passing);
    if (way) {
      this.body.push(ifThen(not(isForNode), [way]));
      return;
    }
    const statement = ifThen(isForNode, []);
    this.body.push(statement);
    this.guards.push({ statement, outer: this.body, waiting: passing });
    this.body = statement.whenTrue;
  }

  /** Ends the sequence, after which `follow` is written. Returns the jumps that run out of its end. */
  finish(follow: Node): Jumps {
    this.closeGuards(0, follow);
    this.escapeUnlessNext(follow);
    return this.jumps;
  }

  private letInWaitingJumps(node: Node): void {
    const index = this.guards.findIndex((guard) => guard.waiting?.target === node);
    if (index < 0) return;
    this.closeGuards(index + 1, node);
    this.escapeUnlessNext(node);
    const guard = this.guards[index]!;
    if (this.jumps && this.jumps.target !== node && this.body === guard.statement.whenTrue) {
      [this.jumps, guard.waiting] = [guard.waiting, this.jumps];
      this.body = guard.statement.whenFalse;
      this.tally.labels.add(node.label);
    } else {
      this.closeGuards(index, node);
    }
  }

  private closeGuards(keep: number, follow: Node): void {
    while (this.guards.length > keep) {
      this.escapeUnlessNext(follow);
      const guard = this.guards.pop()!;
      this.jumps = merged(this.jumps, guard.waiting);
      this.body = guard.outer;
    }
  }

  /** Jumps that would have to pass over `follow` leave by `break` or `continue` where they can. */
  private escapeUnlessNext(follow: Node): void {
    if (!this.jumps || this.jumps.target === follow) return;
    const way = this.scope.escape(this.jumps);
    if (!way) return;
    this.body.push(way);
    this.jumps = undefined;
  }
}
