/** The successors and case table of the terminator that a switch statement becomes. */
import type { Block } from "../../ir/inst.js";
import type { SwitchCases } from "../../ir/ops/core.js";
import type { SwitchCase } from "../tree.js";

/**
 * `starts` holds the block at which each case starts. With `original`, the table of the switch that the statement came
 * from, the cases' values are its successor indexes. Without, they are the selector's own, and the last case serves as
 * the default.
 */
export function switchTargets(
  cases: readonly SwitchCase[],
  starts: readonly Block[],
  original: SwitchCases | undefined,
): { successors: Block[]; data: SwitchCases } {
  const startOf = new Map<number, Block>();
  cases.forEach(({ values }, index) => {
    for (const value of values) startOf.set(value, starts[index]!);
  });
  const successors = [...new Set([original ? startOf.get(0)! : starts.at(-1)!, ...starts])];
  const indexOf = new Map(successors.map((block, index) => [block, index]));
  const targetOf = (value: number): number => indexOf.get(startOf.get(value)!)!;
  if (original) return { successors, data: { values: original.values, targets: original.targets.map(targetOf) } };
  const values = cases.slice(0, -1).flatMap((each) => each.values);
  return { successors, data: { values, targets: values.map(targetOf) } };
}
