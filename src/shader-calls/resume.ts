/**
 * Cuts a shader at its calls. Each call now saves the frame and returns, and a parameter says where to start.
 *
 *   a; call; b   →   switch (piece) { default: a; save; call; return
 *                                     case resume: restore; b }
 *
 * A piece is whatever its entry reaches. No code is copied and no jump is moved: a call in a loop just leaves a graph
 * with several ways in, which the structurizer takes like any other.
 */
import type { Builder } from "../ir/builder.js";
import { orderBlocks, removePredecessor } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst, Variable } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { U32, VOID } from "../ir/types.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { constructSsa } from "../opt/ssa.js";
import { groupBy } from "../support/maps.js";
import type { Kept } from "./frames.js";
import { replaceDistantUses } from "./liveness.js";
import { type Call, plainBuilder, prepend, type Shader } from "./shader.js";
import { assemble, atomFromWords, atomToWords, partAt } from "./words.js";

export function cutAtCalls({ fn, calls }: Shader, kept: readonly Kept[]): void {
  const variables = new Map<Inst, Variable>();
  const keptAt = new Map(calls.map((call): [Call, Kept[]] => [call, []]));
  for (const scalar of kept) {
    if (!variables.has(scalar.value)) variables.set(scalar.value, fn.addVariable(scalar.value.type, "kept"));
    for (const call of scalar.calls) keptAt.get(call)!.push(scalar);
  }
  replaceDistantUses(
    fn,
    (value) => variables.has(value),
    (b, value) => b.getVar(variables.get(value)!),
  );
  for (const { inst } of calls) inst.block!.insts.pop();
  for (const [value, variable] of variables) plainBuilder(fn, value.block!).setVar(variable, value);

  const resumes = calls.map((call, number) => {
    const b = plainBuilder(fn, call.inst.block!);
    const resume = b.block.successors.pop()!;
    save(b, call, keptAt.get(call)!, variables);
    b.append(call.inst);
    removePredecessor(resume, b.block);
    b.terminate(op.return);
    prepend(fn, resume, (atResume) => {
      atResume.emit(op.resumeCall, VOID, [], number);
      restore(atResume, keptAt.get(call)!, variables);
    });
    return resume;
  });
  addEntrySwitch(fn, calls, resumes);
  constructSsa(fn);
  removeDeadCode(fn);
}

/** A word is written whole, if any scalar in it is new. */
function save(b: Builder, call: Call, scalars: readonly Kept[], variables: ReadonlyMap<Inst, Variable>): void {
  for (const [first, sharers] of groupBy(scalars, (scalar) => scalar.word)) {
    if (!sharers.some((scalar) => scalar.firstCalls.has(call))) continue;
    const packed = sharers
      .map(({ value, path, type, bit }) => {
        const words = atomToWords(b, partAt(b, b.getVar(variables.get(value)!), path, type));
        return bit === 0 ? words : [b.op(op.shl, words[0]!, b.u32(bit))];
      })
      .reduce((all, words) => [b.op(op.bitOr, all[0]!, words[0]!)]);
    for (const [index, word] of packed.entries()) b.emit(op.writeFrame, VOID, [b.u32(first + index), word]);
  }
}

/** Loads everything. What this piece does not use is dead code. */
function restore(b: Builder, scalars: readonly Kept[], variables: ReadonlyMap<Inst, Variable>): void {
  const loaded = new Map<number, Inst>();
  const wordAt = (index: number, bit: number): Inst => {
    if (!loaded.has(index)) loaded.set(index, b.emit(op.readFrame, U32, [b.u32(index)]));
    return bit === 0 ? loaded.get(index)! : b.op(op.lshr, loaded.get(index)!, b.u32(bit));
  };
  for (const [value, parts] of groupBy(scalars, (scalar) => scalar.value)) {
    const byPath = new Map(parts.map((part) => [part.path.join(), part]));
    const restored = assemble(b, value.type, (type, path) => {
      const part = byPath.get(path.join());
      let count = 0;
      return part ? atomFromWords(b, type, () => wordAt(part.word + count++, part.bit)) : b.fn.zero(type);
    });
    b.setVar(variables.get(value)!, restored);
  }
}

function addEntrySwitch(fn: Func, calls: readonly Call[], resumes: readonly Block[]): void {
  const start = fn.blocks[0]!;
  const entry = fn.addBlock();
  const b = plainBuilder(fn, entry);
  for (const inst of start.insts) if (inst.op === op.local) b.append(inst);
  start.insts = start.insts.filter((inst) => inst.op !== op.local);
  const cases = { values: calls.map((call) => call.resume), targets: calls.map((_, index) => 1 + index) };
  b.terminate(op.switch, [fn.addParameter(U32)], [start, ...resumes], cases);
  [fn.blocks[0], fn.blocks[entry.id]] = [entry, start];
  [start.id, entry.id] = [entry.id, 0];
  orderBlocks(fn);
}
