/** How the compute stages of a draw find their work. */
import type { Count } from "../../host/reflection.js";
import { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import { splitBlock } from "../../ir/cfg.js";
import type { Inst } from "../../ir/inst.js";
import { annotation } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, U32, vectorType } from "../../ir/types.js";
import {
  BuiltIn,
  ExecutionMode,
  ExecutionModel,
  MemorySemantics,
  Scope,
  StorageClass,
} from "../../spirv-binary/enums.js";
import { divided, forRange, onWords, product, sum } from "../arithmetic.js";
import { HostStage } from "../stage.js";

const GROUP_SIZE = 64;
const LOCAL_SIZE = annotation(ExecutionMode.LocalSize, GROUP_SIZE, 1, 1);
const SIZE3 = vectorType(U32, 3);

export const ONE_GROUP: Count = { vertices: 0, primitives: 0, constant: GROUP_SIZE };

/** A host may lay its workgroups out in rows, where one row cannot hold them all. */
export function invocationIndex(b: Builder, { module }: HostStage): Inst {
  const id = loadBuiltIn(b, module, BuiltIn.GlobalInvocationId, SIZE3);
  const row = product(b, b.extract(loadBuiltIn(b, module, BuiltIn.NumWorkgroups, SIZE3), 0), GROUP_SIZE);
  return sum(b, product(b, b.extract(id, 1), row), b.extract(id, 0));
}

export function computeStage(name: string, beside: HostStage, invocations: Count): [HostStage, Builder] {
  const [stage, b] = HostStage.generated("compute", [LOCAL_SIZE], beside);
  return [Object.assign(stage, { name, invocations }), b];
}

/** Makes a compute stage of a guest's. `prologue` comes before its code, and calls `only` with what must hold to go on. */
export function becomeCompute<Result>(
  stage: HostStage,
  name: string,
  invocations: Count,
  prologue: (b: Builder, only: (condition: Inst) => void) => Result,
): Result {
  const { fn, entry } = stage;
  Object.assign(stage, { stage: "compute", name, invocations });
  entry.model = ExecutionModel.GLCompute;
  entry.modes = [LOCAL_SIZE, ...entry.modes.filter(({ kind }) => kind === ExecutionMode.MaximallyReconvergesKHR)];
  const body = splitBlock(fn, fn.blocks[0]!, 0);
  const b = new Builder(fn);
  const result = prologue(b, (condition) => {
    const [rest, end] = [fn.addBlock(), fn.addBlock()];
    b.branch(condition, rest, end);
    b.block = end;
    b.terminate(op.return);
    b.block = rest;
  });
  b.jump(body);
  return result;
}

/**
 * One workgroup combines `count` words in order, each invocation a run of them. `visit` gets each index with what all
 * earlier words come to. Gives what all of them do.
 */
export function scan(
  b: Builder,
  stage: HostStage,
  count: Inst,
  combine: Op,
  wordAt: (index: Inst) => Inst,
  visit: (index: Inst, earlier: Inst, word: Inst) => void,
): Inst {
  const own = loadBuiltIn(b, stage.module, BuiltIn.LocalInvocationIndex, U32);
  const length = divided(b, sum(b, count, GROUP_SIZE - 1), GROUP_SIZE)[0];
  const run = [product(b, own, length), b.op(op.umin, product(b, sum(b, own, 1), length), count)] as const;
  const totals = stage.module.addVariable(StorageClass.Workgroup, arrayType(U32, GROUP_SIZE), "totals");
  const [ofRun] = forRange(b, run, [b.u32(0)], (index, [all]) => [b.op(combine, all!, wordAt(index))]);
  b.store(b.accessChain(totals, own), ofRun!);
  const semantics = MemorySemantics.AcquireRelease | MemorySemantics.WorkgroupMemory;
  onWords(b, op.controlBarrier, Scope.Workgroup, Scope.Workgroup, semantics);
  const [before, total] = forRange(b, [b.u32(0), b.u32(GROUP_SIZE)], [b.u32(0), b.u32(0)], (other, [mine, all]) => [
    b.select(b.op(op.ieq, other, own), all!, mine!),
    b.op(combine, all!, b.load(b.accessChain(totals, other))),
  ]);
  forRange(b, run, [before!], (index, [earlier]) => {
    const word = wordAt(index);
    visit(index, earlier!, word);
    return [b.op(combine, earlier!, word)];
  });
  return total!;
}

export function isFirstInvocation(b: Builder, { module }: HostStage): Inst {
  return onWords(b, op.ieq, loadBuiltIn(b, module, BuiltIn.LocalInvocationIndex, U32), 0);
}
