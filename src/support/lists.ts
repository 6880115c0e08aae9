/** Stand-ins for what V8 leaves to its runtime, at twenty times the price of a loop. */

/**
 * `[...items]`, for a list that lasts. Once V8 has seen a literal's lists outlive a collection, as they do in a large
 * shader, it allocates them in its old generation for good, and there each keeps a dead shader's whole graph alive.
 */
export function list<Item>(...items: Item[]): Item[] {
  return items;
}

/** The same text, as the one string that V8 compares with literals by address. What `split` or `exec` gives is not. */
export function interned<Text extends string>(text: Text): Text {
  return Object.keys({ [text]: 0 })[0] as Text;
}

/** `items.flatMap(listOf)`. */
export function concatMap<Item, Result>(
  items: readonly Item[],
  listOf: (item: Item, index: number) => readonly Result[],
): Result[] {
  const all = list<Result>();
  for (let index = 0; index < items.length; index++) {
    const list = listOf(items[index]!, index);
    for (let at = 0; at < list.length; at++) all.push(list[at]!);
  }
  return all;
}

/** `Array.from({ length }, (_, index) => make(index))`. */
export function times<Result>(length: number, make: (index: number) => Result): Result[] {
  const all = list<Result>();
  for (let index = 0; index < length; index++) all.push(make(index));
  return all;
}

/** `items.length = length`, for a list that loses few items or none. */
export function truncate(items: unknown[], length: number): void {
  if (items.length - length > 8) items.length = length;
  while (items.length > length) items.pop();
}

/** `{ ...first, ...second }`. Adding to what a spread has copied is the slow case. */
export function merged<First extends object, Second extends object>(
  first: First,
  second: Second,
): Omit<First, keyof Second> & Second {
  return Object.assign({}, first, second);
}

/** `items` with one more, for lists that mostly stay tiny: `push` makes room for seventeen. It may reuse `items`. */
export function extended<Item>(items: Item[], item: Item): Item[] {
  if (items.length === 0) return list(item);
  if (items.length === 1) return list(items[0]!, item);
  items.push(item);
  return items;
}
