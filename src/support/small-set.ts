import { extended, list } from "./lists.js";

const MOST_SEARCHED = 16;
const NO_ITEMS = list<never>();

/** A set that nearly always holds an item or two, and then costs a fraction of a `Set`. */
export class SmallSet<Item> {
  private added: Item[] = NO_ITEMS;
  private index: Set<Item> | null = null;

  /** In the order in which they were added. */
  get items(): readonly Item[] {
    return this.added;
  }

  /** Returns whether it is new. */
  add(item: Item): boolean {
    if (this.added.length > MOST_SEARCHED) this.index ??= new Set(this.added);
    if (this.index ? this.index.has(item) : this.added.includes(item)) return false;
    this.index?.add(item);
    this.added = extended(this.added, item);
    return true;
  }
}
