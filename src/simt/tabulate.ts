/** Works out, for each thread of a workgroup, a value that depends on nothing but the thread's place. */
import { bitsBelow } from "../ir/bits.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import type { ScalarType } from "../ir/types.js";
import { intTable } from "../support/tables.js";
import type { Workgroup } from "./workgroup.js";

/** Takes the tables of its operands. Null for a value that has none, and that the place does not decide. */
export function tabulate(value: Inst, workgroup: Workgroup, operands: Int32Array[]): Int32Array | null {
  if (value.op === op.constant) return intTable(workgroup.threads).fill(Number(value.data));
  const meaning = meaningOf(value, workgroup, operands);
  if (meaning === null) return null;
  const table = intTable(workgroup.threads);
  for (let thread = 0; thread < table.length; thread++) table[thread] = meaning(thread);
  return table;
}

type Meaning = (thread: number) => number;

function meaningOf(value: Inst, { size, waveSize }: Workgroup, operands: Int32Array[]): Meaning | null {
  if (value.op === op.laneExists) return () => 1;
  if (value.op === op.laneId) return (thread) => thread % waveSize;
  if (value.op === op.waveId) return (thread) => Math.floor(thread / waveSize);
  if (value.op === op.localId) {
    const axis = op.localId.of(value);
    const stride = [1, size[0], size[0] * size[1]][axis]!;
    return (thread) => Math.floor(thread / stride) % size[axis]!;
  }
  const [a, b = a, c = a, d = a] = operands;
  if (a === undefined) return null;
  if (value.op === op.select) return (thread) => (a[thread] ? b : c)![thread]!;
  if (value.op === op.permute)
    return (thread) => a[thread - (thread % waveSize) + op.permute.of(value)[thread % waveSize]!]!;
  if (value.op === op.countBelow) return (thread) => bitsBelow(a[thread]!, op.countBelow.of(value), thread % waveSize);
  const meaning = value.op.scalar!(value.args[0]!.type as ScalarType, value.type as ScalarType);
  return (at) => Number(meaning(a[at]! >>> 0, b![at]! >>> 0, c![at]! >>> 0, d![at]! >>> 0));
}
