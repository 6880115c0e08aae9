/** Runs the guest's waves on the host's subgroups, in the cheapest way that is exact. See docs/waves.md. */
import { waveUniformity } from "../../analysis/agreement.js";
import type { HostProfile } from "../../host/options.js";
import type { Needs, WaveMode } from "../../host/reflection.js";
import { orderBlocks } from "../../ir/cfg.js";
import { annotation, type EntryPoint, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { ExecutionMode, ExecutionModel, MemorySemantics, Scope } from "../../spirv/enums.js";
import type { Assumption, Size3 } from "../../state.js";
import { simplify } from "../simplify/index.js";
import { planGraphics } from "./graphics.js";
import { planCompute, type WaveRequest } from "./mode.js";
import { paddedLanes, seatGraphics, seatThreads, seatWaves } from "./seating.js";
import { spreadLanes } from "./spread.js";
import { surveyWaves } from "./survey.js";

export interface WaveOptions extends Omit<WaveRequest, "waveSize" | "hostSize"> {
  profile: HostProfile;
}

export interface WaveOutcome {
  mode: WaveMode;
  reason?: string;
  needs: Pick<Needs, "subgroupSize" | "fullSubgroups">;
  assumptions: Assumption[];
}

/** Leaves no wave operation in the module's one function, which must be in SSA form. */
export function lowerWaves(module: Module, options: WaveOptions): WaveOutcome {
  const entry = module.entryPoints[0]!;
  const { profile } = options;
  // Subgroups of fewer invocations than a quad are no better than none.
  const hostSize = (profile.subgroupSize ?? 1) >= 4 ? profile.subgroupSize : undefined;
  const request = { ...options, waveSize: module.waveSize, hostSize };
  orderBlocks(entry.func);
  const outcome = (entry.model === ExecutionModel.GLCompute ? lowerCompute : lowerGraphics)(module, entry, request);
  if (outcome.mode !== "lane") simplify(entry.func);
  return outcome;
}

function lowerGraphics(module: Module, { func, model }: EntryPoint, request: WaveRequest): WaveOutcome {
  const survey = surveyWaves(func, module.waveSize);
  const { mode, reason, assumptions, exchange } = planGraphics(
    module,
    model === ExecutionModel.Fragment,
    request,
    survey,
  );
  const uniformity = survey.across.length > 0 ? waveUniformity(func) : null;
  spreadLanes(module, func, (b) => seatGraphics(b, exchange(b)), uniformity);
  return { mode, reason, needs: {}, assumptions };
}

function lowerCompute(module: Module, entry: EntryPoint, request: WaveRequest): WaveOutcome {
  const fn = entry.func;
  const sizeAt = entry.modes.findIndex(({ kind }) => kind === ExecutionMode.LocalSize);
  const size = entry.modes[sizeAt]!.operands as Size3;
  const plan = planCompute(request, surveyWaves(fn, module.waveSize));
  const { mode, reason, subgroupSize, slots } = plan;
  const semantics =
    MemorySemantics.AcquireRelease |
    MemorySemantics.UniformMemory |
    MemorySemantics.WorkgroupMemory |
    MemorySemantics.ImageMemory;
  rewrite(fn, (inst, b) =>
    inst.op === op.waveBarrier
      ? b.op(op.controlBarrier, b.u32(Scope.Workgroup), b.u32(Scope.Workgroup), b.u32(semantics))
      : undefined,
  );
  if (mode === "lane") {
    spreadLanes(module, fn, (b) => seatThreads(b, module), null);
    return { mode, needs: {}, assumptions: [] };
  }
  spreadLanes(module, fn, (b) => seatWaves(b, module, size, plan), waveUniformity(fn));
  entry.modes[sizeAt] = annotation(ExecutionMode.LocalSize, paddedLanes(size, module.waveSize, plan) / slots, 1, 1);
  return { mode, reason, needs: subgroupSize > 1 ? { subgroupSize, fullSubgroups: true } : {}, assumptions: [] };
}
