/** The program that goto elimination edits: linked lists of items, where an `if` or a loop holds another list. */
import type { Condition } from "../tree.js";

/** When something happens: where a condition holds, always, or never. */
export type When = Condition | boolean;

/** Entered `when` says so, or on the way to one of the labels in `passing`. */
export interface Conditional {
  kind: "if";
  when: When;
  passing: Set<number>;
}

/** Labels are the blocks' places in the program, and never change their order. */
type Content =
  | { kind: "block"; label: number }
  | { kind: "goto" }
  | { kind: "setFlag"; label: number; when: When }
  | { kind: "break"; label: number; loop: Item }
  | Conditional
  /** A do-while loop. */
  | { kind: "loop"; when: When }
  | { kind: "function" };

export class Item {
  parent: Item | undefined = undefined;
  previous: Item | undefined = undefined;
  next: Item | undefined = undefined;
  firstChild: Item | undefined = undefined;
  /** The labels inside the item are a range, so whether it holds one takes no search. */
  firstLabel = Number.MAX_SAFE_INTEGER;
  lastLabel = -1;

  constructor(readonly content: Content) {
    if (content.kind === "block") this.firstLabel = this.lastLabel = content.label;
  }

  holds(label: number): boolean {
    return this.firstLabel <= label && label <= this.lastLabel;
  }

  /** Puts the item into `parent`'s list, after `previous` or else at its start. */
  insert(parent: Item, previous: Item | undefined): this {
    this.parent = parent;
    this.previous = previous;
    this.next = previous ? previous.next : parent.firstChild;
    if (this.next) this.next.previous = this;
    if (previous) previous.next = this;
    else parent.firstChild = this;
    return this;
  }

  insertAfter(previous: Item): this {
    return this.insert(previous.parent!, previous);
  }

  remove(): void {
    if (this.previous) this.previous.next = this.next;
    else this.parent!.firstChild = this.next;
    if (this.next) this.next.previous = this.previous;
  }
}

/** Moves the items from `first` up to `end`, or to the end of their list, into a new item in their place. */
export function wrap(first: Item, end: Item | undefined, content: Content): Item {
  const wrapper = new Item(content).insert(first.parent!, first.previous);
  let last: Item | undefined;
  while (wrapper.next !== end) {
    const item = wrapper.next!;
    item.remove();
    last = item.insert(wrapper, last);
    wrapper.firstLabel = Math.min(wrapper.firstLabel, item.firstLabel);
    wrapper.lastLabel = Math.max(wrapper.lastLabel, item.lastLabel);
  }
  return wrapper;
}
