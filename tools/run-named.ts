/** Lets one npm script stand for a table of programs. */
import { spawnSync } from "node:child_process";

/** By name: the path in the repository, what it is for, and any arguments that come before the user's. */
export type Programs = Record<string, readonly [path: string, purpose: string, ...args: string[]]>;

/** The row that the command line names. For no name, or a wrong one, this lists them all and exits. */
export function chosenRow<Row>(
  script: string,
  table: Record<string, Row>,
  describe: (row: Row) => string,
  name = process.argv[2],
): Row {
  if (name !== undefined && Object.hasOwn(table, name)) return table[name]!;
  const width = Math.max(...Object.keys(table).map((each) => each.length));
  const lines = Object.entries(table).map(([each, row]) => `  ${each.padEnd(width)}  ${describe(row)}`.trimEnd());
  if (name !== undefined) console.error(`There is no "${name}".`);
  console.error([`Usage: npm run ${script} NAME [-- ARGUMENTS]`, "", ...lines].join("\n"));
  return process.exit(2);
}

/** Exits with the program's status if it fails. */
export function runProgram([path, , ...args]: Programs[string], more = process.argv.slice(3)): void {
  const { status } = spawnSync(process.execPath, [...process.execArgv, path, ...args, ...more], { stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}
