/** Makes a compute shader new to a driver's caches, and no harder to compile. */
import { BuiltIn, Decoration, SpvOp } from "../../src/spirv-binary/enums.js";
import { instructionsOf, opcodeOf, withInstructions } from "../../tools/corpus/spirv-words.js";

const BOUND = 3;

const instruction = (opcode: number, ...operands: number[]): Uint32Array =>
  Uint32Array.of(((operands.length + 1) << 16) | opcode, ...operands);

/** Puts `if (id.x == key) return` first in the entry point. The id is the workgroup's, or failing that the thread's. */
export function unseen(module: Uint32Array, key: number): Uint32Array {
  const all = instructionsOf(module);
  const find = (opcode: number, at = 0, word?: number): Uint32Array | undefined =>
    all.find((each) => opcodeOf(each) === opcode && (word === undefined || each[at] === word));
  const variableOf = (builtIn: number): number | undefined =>
    all.find((each) => opcodeOf(each) === SpvOp.Decorate && each[2] === Decoration.BuiltIn && each[3] === builtIn)?.[1];
  const variable = variableOf(BuiltIn.WorkgroupId) ?? variableOf(BuiltIn.GlobalInvocationId)!;
  const vector = find(SpvOp.TypePointer, 1, find(SpvOp.Variable, 2, variable)![1])![3]!;
  const word = find(SpvOp.TypeVector, 1, vector)![2]!;

  const ids = Array.from({ length: 7 }, (_, index) => module[BOUND]! + index);
  const [newBool, constant, start, id, x, isKey, leave] = ids as [
    number,
    number,
    number,
    number,
    number,
    number,
    number,
  ];
  const bool = find(SpvOp.TypeBool)?.[1] ?? newBool;
  const main = all.indexOf(find(SpvOp.Function, 2, find(SpvOp.EntryPoint)![2])!);
  const label = all[main + 1]!;
  const body = all.findIndex((each, at) => at > main + 1 && opcodeOf(each) !== SpvOp.Variable);
  const firstFunction = all.indexOf(find(SpvOp.Function)!);
  const changed = withInstructions(module, [
    ...all.slice(0, firstFunction),
    ...(bool === newBool ? [instruction(SpvOp.TypeBool, bool)] : []),
    instruction(SpvOp.Constant, word, constant, key),
    ...all.slice(firstFunction, main + 1),
    instruction(SpvOp.Label, start),
    ...all.slice(main + 2, body),
    instruction(SpvOp.Load, vector, id, variable),
    instruction(SpvOp.CompositeExtract, word, x, id, 0),
    instruction(SpvOp.IEqual, bool, isKey, x, constant),
    instruction(SpvOp.SelectionMerge, label[1]!, 0),
    instruction(SpvOp.BranchConditional, isKey, leave, label[1]!),
    instruction(SpvOp.Label, leave),
    instruction(SpvOp.Return),
    label,
    ...all.slice(body),
  ]);
  changed[BOUND]! += ids.length;
  return changed;
}
