/** Ties the panes together by the offsets of the input's instructions. */

export interface Linked {
  /** Marks what stands for any of these offsets. With `scrolls`, brings the first into view. */
  light(offsets: ReadonlySet<number>, scrolls: boolean): void;
}

export class Links {
  private readonly panes: Linked[] = [];
  private source: Linked | undefined;
  private offsets: ReadonlySet<number> = new Set();

  add(pane: Linked): void {
    this.panes.push(pane);
  }

  isSource(pane: Linked): boolean {
    return this.source === pane;
  }

  point(source: Linked | undefined, offsets: Iterable<number>): void {
    this.source = source;
    this.offsets = new Set(offsets);
    for (const pane of this.panes) pane.light(this.offsets, pane !== source);
  }

  /** For a pane that has new contents. */
  refresh(pane: Linked): void {
    pane.light(this.offsets, true);
  }
}
