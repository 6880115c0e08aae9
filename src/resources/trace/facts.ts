/** What the outcome of a condition says about the values that it tests. */
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { BUDGETS } from "../../support/budgets.js";
import { between, exactly, type Range, signed, sum, unsigned } from "./ranges.js";
import { withoutConstant } from "./tracer.js";

/** The outcomes of a comparison, as bits. */
const [LESS, EQUAL, MORE] = [1, 2, 4];
const RELATIONS = new Map(
  Object.entries({ lt: LESS, le: LESS | EQUAL, eq: EQUAL, ne: LESS | MORE, ge: EQUAL | MORE, gt: MORE }),
);

/** `value + added` compares with `other` in one of some ways. Without `other`, `value` is a condition, compared with 0. */
export interface Fact {
  value: Inst;
  added: number;
  outcomes: number;
  isSigned: boolean;
  other?: Inst;
}

export function factsOnEdge({ terminator, successors }: Block, to: Block): Fact[] {
  return terminator!.op === op.branch ? factsOf(terminator!.args[0]!, successors[0] === to) : [];
}

export function factsOf(condition: Inst, outcome: boolean): Fact[] {
  const facts: Fact[] = [];
  const known: [Inst, boolean][] = [[condition, outcome]];
  for (let at = 0; at < Math.min(known.length, BUDGETS.branchFacts); at++) {
    const [value, holds] = known[at]!;
    const [x, y] = value.args as [Inst, Inst];
    facts.push({ value, added: 0, outcomes: holds ? MORE : EQUAL, isSigned: false });
    if (value.op === op.not) known.push([x, !holds]);
    if (value.op === (holds ? op.and : op.or)) known.push([x, holds], [y, holds]);
    const relation = x?.type === U32 ? RELATIONS.get(value.op.name.slice(1)) : undefined;
    if (relation === undefined) continue;
    const outcomes = holds ? relation : relation ^ (LESS | EQUAL | MORE);
    const mirrored = (outcomes & EQUAL) | (outcomes & LESS ? MORE : 0) | (outcomes & MORE ? LESS : 0);
    const isSigned = value.op.name[0] === "s";
    for (const fact of [
      { value: x, added: 0, outcomes, isSigned, other: y },
      { value: y, added: 0, outcomes: mirrored, isSigned, other: x },
    ]) {
      const [rest, added] = withoutConstant(fact.value);
      facts.push(fact);
      if (added !== 0) facts.push({ ...fact, value: rest, added });
    }
  }
  return facts;
}

/** A fact that no value of the range meets lies in dead code, and changes nothing. */
export function narrowed(
  range: Range,
  { added, outcomes, isSigned, other }: Fact,
  ranges: { of(value: Inst): Range },
): Range {
  const shifted = sum(range, exactly(added));
  const read = isSigned || (outcomes === (LESS | MORE) && shifted[0] < 0) ? signed : unsigned;
  const [first, last] = read(other ? ranges.of(other) : exactly(0));
  const strict = outcomes & EQUAL ? 0 : 1;
  let [least, most] = read(shifted);
  if (!(outcomes & LESS)) least = Math.max(least, first + strict);
  if (!(outcomes & MORE)) most = Math.min(most, last - strict);
  if (strict && first === last && least === first) least++;
  if (strict && first === last && most === last) most--;
  const within = between(least - added, most - added, range[2]);
  return within[0] <= within[1] && within[1] - within[0] < range[1] - range[0] ? within : range;
}
