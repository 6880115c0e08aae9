/** The steps that take a compute shader from the guest's waves and barriers to the host's. */
import { waveUniformity } from "../../analysis/agreement.js";
import type { Size3 } from "../../guests/state.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { annotation, type EntryPoint, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { BOOL, U32 } from "../../ir/types.js";
import { BuiltIn, ExecutionMode, Scope } from "../../spirv-binary/enums.js";
import { lowerBarriers } from "../barriers/lower.js";
import { hasDivergentBarrier, makeBarriersUniform } from "../barriers/uniform.js";
import { whyOrderNeedsWave } from "../races/cost.js";
import { orderMemory } from "../races/index.js";
import type { Mark } from "../races/lock-step.js";
import { BARRIERS, Workgroup } from "../workgroup.js";
import { foldWorkgroupFacts } from "./facts.js";
import { maskDivergence } from "./masking.js";
import { planCompute, type WavePlan, type WaveRequest } from "./mode.js";
import { axesOf, paddedLanes, seatThreads, seatWaves } from "./seating.js";
import { planSplit } from "./split.js";
import { spreadLanes } from "./spread.js";
import { surveyWaves } from "./survey.js";
import { encloseThreads } from "./thread-regions.js";

export function lowerCompute(module: Module, entry: EntryPoint, request: WaveRequest): WavePlan {
  const fn = entry.func;
  const sizeAt = entry.modes.findIndex(({ kind }) => kind === ExecutionMode.LocalSize);
  const workgroup = new Workgroup(entry.modes[sizeAt]!.operands as Size3, module.waveSize, module.sharedBytes);
  foldWorkgroupFacts(fn, workgroup, request.whyMasked !== null);
  const marks = orderMemory(fn, workgroup, request);

  const survey = surveyWaves(fn, module.waveSize);
  const { forced, whyMasked, hostSize = 1, profile } = request;
  if (!forced && !whyMasked) survey.whyWave ??= whyOrderNeedsWave(fn, workgroup, hostSize);
  const plan = planCompute(request, survey, () => planSplit(fn, workgroup, survey, hostSize, profile));
  if (plan.mode === "lane") runAsThreads(module, fn, workgroup, request);
  else {
    runAsWaves(module, fn, workgroup, plan, request, marks);
    const invocations = paddedLanes(workgroup.size, module.waveSize, plan) / plan.slots;
    entry.modes[sizeAt] = annotation(ExecutionMode.LocalSize, invocations, 1, 1);
  }
  lowerGroupIds(module, fn, request.groupOffset ?? false);
  return plan;
}

function runAsThreads(module: Module, fn: Func, workgroup: Workgroup, request: WaveRequest): void {
  const scope = workgroup.threads === 1 ? Scope.Invocation : Scope.Workgroup;
  makeBarriersUniform(module, fn, workgroup, BARRIERS, request.objects);
  spreadLanes(module, fn, (b) => seatThreads(b, module), null);
  lowerBarriers(module, fn, { wave: scope, workgroup: scope });
}

function runAsWaves(
  module: Module,
  fn: Func,
  workgroup: Workgroup,
  plan: WavePlan,
  request: WaveRequest,
  marks: readonly Mark[],
): void {
  const { profile } = request;
  const isPerThread = request.whyMasked === null;
  const { size, waveSize, waves } = workgroup;
  const padded = paddedLanes(size, waveSize, plan);
  // In the wave's own code, absent lanes of a wave that is there keep going with their mask off, as in the hardware.
  if (isPerThread && padded > workgroup.threads) endUnless(fn, (b) => b.emit(op.laneExists, BOOL, []));
  else if (padded > waves * waveSize) endUnless(fn, (b) => b.op(op.ult, b.emit(op.waveId, U32, []), b.u32(waves)));

  // A wave that lies on several subgroups keeps in step by the workgroup's barriers.
  const isSplit = plan.subgroupSize * plan.slots < waveSize;
  const waits = isSplit ? BARRIERS : op.waveBarrier.alone;
  // Moving barriers parts and joins threads anew, which only code that keeps its waves together can bear.
  const movesBarriers = !plan.throughMemory && (waves > 1 || isSplit) && hasDivergentBarrier(fn, waits);
  if (plan.slots > 1 || plan.throughMemory || movesBarriers || marks.some(({ gathers }) => gathers)) maskDivergence(fn);
  if (movesBarriers) makeBarriersUniform(module, fn, workgroup, waits, request.objects);
  if (movesBarriers && plan.slots > 1) maskDivergence(fn);
  const regions = plan.slots > 1 ? encloseThreads(fn) : [];
  spreadLanes(module, fn, (b) => seatWaves(b, module, size, plan, profile.sharedBytes), waveUniformity(fn), regions);
  if (plan.throughMemory && waves > 1) makeBarriersUniform(module, fn, workgroup, waits, request.objects);
  const wave = isSplit ? Scope.Workgroup : plan.subgroupSize === 1 ? Scope.Invocation : Scope.Subgroup;
  const isLockStep = profile.features.lockStepSubgroups;
  lowerBarriers(module, fn, { wave, workgroup: waves === 1 ? wave : Scope.Workgroup, isLockStep });
}

/** With `offset`, the host runs a part of the guest's dispatch, and says where that starts. */
function lowerGroupIds(module: Module, fn: Func, offset: boolean): void {
  rewriteOps(fn, op.groupId, (inst, b) => {
    const axis = op.groupId.of(inst);
    const own = axesOf(b, module, BuiltIn.WorkgroupId)[axis]!;
    return offset ? b.op(op.iadd, own, b.emit(op.hostWord, U32, [], `firstGroup.${"xyz"[axis]}`)) : own;
  });
}

/** Ends at the function's entry the lanes for which a condition does not hold. */
function endUnless(fn: Func, condition: (b: Builder) => Inst): void {
  const b = new Builder(fn);
  const entry = b.block;
  // Variables must stay in the entry block.
  const locals = entry.insts.filter((inst) => inst.op === op.local);
  entry.insts = [...locals, ...entry.insts.filter((inst) => inst.op !== op.local)];
  const rest = splitBlock(fn, entry, locals.length);
  const end = fn.addBlock();
  b.branch(condition(b), rest, end);
  b.block = end;
  b.terminate(op.return);
  orderBlocks(fn);
}
