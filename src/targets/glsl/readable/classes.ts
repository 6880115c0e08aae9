/** Sets of things that must get one type, each with the votes for changing it. */

export class Classes {
  private readonly parents = new Map<object, object>();
  private readonly votes = new Map<object, number>();

  join(a: object, b: object): void {
    const [first, second] = [this.root(a), this.root(b)];
    if (first === second) return;
    this.parents.set(second, first);
    this.vote(first, this.votes.get(second) ?? 0);
  }

  vote(thing: object, weight: number): void {
    const root = this.root(thing);
    this.votes.set(root, (this.votes.get(root) ?? 0) + weight);
  }

  wins(thing: object): boolean {
    return (this.votes.get(this.root(thing)) ?? 0) > 0;
  }

  private root(thing: object): object {
    let root = thing;
    for (let parent = this.parents.get(root); parent; parent = this.parents.get(root)) {
      const grandparent = this.parents.get(parent);
      if (grandparent) this.parents.set(root, grandparent);
      root = parent;
    }
    return root;
  }
}
