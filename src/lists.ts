/** Stand-ins for the array methods that V8 leaves to its runtime, at twenty times the price of a loop. */

/** `items.flatMap(listOf)`. */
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

/** `Array.from({ length }, (_, index) => make(index))`. */
export function times<Result>(length: number, make: (index: number) => Result): Result[] {
  const all: Result[] = [];
  for (let index = 0; index < length; index++) all.push(make(index));
  return all;
}

/** `items.length = length`, for a list that loses few items or none. */
export function truncate(items: unknown[], length: number): void {
  if (items.length - length > 8) items.length = length;
  while (items.length > length) items.pop();
}
