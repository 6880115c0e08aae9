/**
 * Goto elimination, after Erosa and Hendren, "Taming control flow" (1994). The graph is written as a flat list of
 * blocks and gotos. Each goto is moved out of and into statements until it is in the same list as its label, with a
 * flag that remembers that it was taken, and then becomes a conditional or a loop:
 *
 *   if (c) goto L; A; L:    →    if (!c) { A } L:
 *   L: A; if (c) goto L     →    do { L: A } while (c)
 */
import { type FlowGraph, isMultiway } from "../graph.js";
import { not, type Structured } from "../tree.js";
import { programOrder } from "./order.js";
import { Item, type When, wrap } from "./program.js";
import { flagOf, toStatements } from "./statements.js";

interface Goto {
  item: Item;
  from: number;
  label: number;
  when: When;
}

export function structureByGotoElimination(graph: FlowGraph): Structured {
  const blocks = programOrder(graph);
  const eliminator = new Eliminator(graph, blocks);
  // Short jumps first: what they wrap is then one item to the longer ones.
  const span = ({ from, label }: Goto): number => Math.abs(label - from - 0.5);
  for (const jump of eliminator.gotos.sort((a, b) => span(a) - span(b))) eliminator.eliminate(jump);
  return toStatements(eliminator.root, graph, blocks, eliminator.flagged);
}

function opposite(when: When): When {
  return typeof when === "boolean" ? !when : not(when);
}

class Eliminator {
  readonly root = new Item({ kind: "function" });
  readonly gotos: Goto[] = [];
  /** The labels that need a flag. */
  readonly flagged = new Set<number>();
  private readonly labelItems: Item[] = [];
  private last: Item | undefined;

  constructor(
    graph: FlowGraph,
    private readonly blocks: readonly number[],
  ) {
    const labelOf = new Int32Array(graph.length);
    blocks.forEach((block, label) => {
      labelOf[block] = label;
    });
    this.root.firstLabel = 0;
    this.root.lastLabel = blocks.length - 1;
    blocks.forEach((block, from) => {
      this.last = new Item({ kind: "block", label: from }).insert(this.root, this.last);
      this.labelItems.push(this.last);
      const labels = [...new Set(graph[block]!.successors)].map((successor) => labelOf[successor]!);
      this.addGotos(from, labels, isMultiway(graph[block]!) && labels.length > 1);
    });
  }

  /** A switch only raises the flag of its target, and a goto on each flag follows it. */
  private addGotos(from: number, labels: readonly number[], isSwitch: boolean): void {
    if (isSwitch) for (const label of labels) this.flagged.add(label);
    const otherwise = labels.includes(from + 1) ? from + 1 : labels.at(-1);
    const add = (label: number, when: When): void => {
      this.last = new Item({ kind: "goto" }).insert(this.root, this.last);
      this.gotos.push({ item: this.last, from, label, when });
    };
    labels.forEach((label, index) => {
      if (label === otherwise) return;
      const taken = { kind: "branch", block: this.blocks[from]! } as const;
      add(label, isSwitch ? flagOf(this.blocks[label]!) : index === 0 ? taken : not(taken));
    });
    if (otherwise !== undefined && otherwise !== from + 1) add(otherwise, true);
  }

  eliminate(jump: Goto): void {
    while (!jump.item.parent!.holds(jump.label)) this.moveOutward(jump);
    // The items that hold the label, from the label itself out to a sibling of the goto.
    const way = [this.labelItems[jump.label]!];
    while (way.at(-1)!.parent !== jump.item.parent) way.push(way.at(-1)!.parent!);
    if (jump.label <= jump.from) {
      if (way.length === 1) {
        wrap(way[0]!, jump.item, { kind: "loop", when: jump.when });
        jump.item.remove();
        return;
      }
      this.lift(jump, way.at(-1)!);
    }
    while (way.length > 1) this.moveInward(jump, way.pop()!);
    this.skip(jump, way[0]);
    jump.item.remove();
  }

  /** From here on the goto tests its label's flag, which is set where the goto was. */
  private useFlag(jump: Goto): void {
    if (typeof jump.when !== "boolean" && jump.when.kind === "flag") return;
    const { item, label, when } = jump;
    new Item({ kind: "setFlag", label, when }).insert(item.parent!, item.previous);
    this.flagged.add(label);
    jump.when = flagOf(this.blocks[label]!);
  }

  /** Lets the items between the goto and `end` run only where the goto is not taken. */
  private skip({ item, when }: Goto, end: Item | undefined): void {
    if (item.next !== end) wrap(item.next!, end, { kind: "if", when: opposite(when), passing: new Set() });
  }

  private moveOutward(jump: Goto): void {
    const { item, label } = jump;
    const holder = item.parent!;
    this.useFlag(jump);
    if (holder.content.kind === "loop") new Item({ kind: "break", label, loop: holder }).insertAfter(item);
    else this.skip(jump, undefined);
    item.remove();
    item.insertAfter(holder);
  }

  private moveInward(jump: Goto, holder: Item): void {
    this.useFlag(jump);
    this.skip(jump, holder);
    if (holder.content.kind === "if") holder.content.passing.add(jump.label);
    jump.item.remove();
    jump.item.insert(holder, undefined);
  }

  /** Brings a goto ahead of the item that holds its label, by way of a new loop around both. */
  private lift(jump: Goto, holder: Item): void {
    this.useFlag(jump);
    const loop = wrap(holder, jump.item, { kind: "loop", when: jump.when });
    jump.item.remove();
    jump.item.insert(loop, undefined);
  }
}
