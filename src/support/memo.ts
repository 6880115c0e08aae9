/**
 * `find`, which is asked only once for each row of a table that the program keeps for good, such as an opcode.
 * With a `Map` by row, a compile takes 5 to 6% longer.
 */
export function byRow<Row extends { readonly index: number }, Result>(
  find: (row: Row) => Result,
): (row: Row) => Result {
  const known: ({ result: Result } | undefined)[] = [];
  return (row) => {
    while (known.length <= row.index) known.push(undefined);
    known[row.index] ??= { result: find(row) };
    return known[row.index]!.result;
  };
}
