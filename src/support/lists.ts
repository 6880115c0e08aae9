/** Stand-ins for what V8 does slowly. docs/contributing.md says how their figures were measured. */

/** The same text, as the one string that V8 compares with literals by address. What `split` or `exec` gives is not. */
export function interned<Text extends string>(text: Text): Text {
  return Object.keys({ [text]: 0 })[0] as Text;
}

/** `items.flatMap(listOf)`, with which a compile takes 3% longer. */
export function concatMap<Item, Result>(
  items: readonly Item[],
  listOf: (item: Item, index: number) => readonly Result[],
): Result[] {
  const all: Result[] = [];
  for (let index = 0; index < items.length; index++) {
    const list = listOf(items[index]!, index);
    for (let at = 0; at < list.length; at++) all.push(list[at]!);
  }
  return all;
}

/** `Array.from({ length }, (_, index) => make(index))`, with which a compile takes 4 to 5% longer. */
export function times<Result>(length: number, make: (index: number) => Result): Result[] {
  const all: Result[] = [];
  for (let index = 0; index < length; index++) all.push(make(index));
  return all;
}

/**
 * `items` with one more, for lists that mostly stay tiny. It may reuse `items`, unless that is empty. `push` makes room
 * for seventeen, and with it a shader of many blocks takes 4% longer.
 */
export function extended<Item>(items: Item[], item: Item): Item[] {
  if (items.length === 0) return [item];
  if (items.length === 1) return [items[0]!, item];
  items.push(item);
  return items;
}

/** `{ ...first, ...second }`. Adding to what a spread has copied is slow, and so is all that reads the result. */
export function withFields<First extends object, Second extends object>(
  first: First,
  second: Second,
): Omit<First, keyof Second> & Second {
  return Object.assign({}, first, second);
}

/** `items.length = length`, which calls into V8's runtime. Most lists lose few items, or none. */
export function truncate(items: unknown[], length: number): void {
  if (items.length - length > 32) items.length = length;
  else while (items.length > length) items.pop();
}
