/** Runs the guest's waves on the host's subgroups, in the cheapest way that is exact. See docs/waves.md. */
import { waveUniformity } from "../../analysis/agreement.js";
import type { Assumption } from "../../host/assumptions.js";
import type { Needs, WaveMode } from "../../host/reflection.js";
import { orderBlocks } from "../../ir/cfg.js";
import { annotation, type EntryPoint, type Module } from "../../ir/module.js";
import { simplify } from "../../opt/simplify/index.js";
import { ExecutionMode, ExecutionModel, Scope } from "../../spirv-binary/enums.js";
import { withFields } from "../../support/lists.js";
import { lowerBarriers } from "../barriers/lower.js";
import { recognizeBroadcasts } from "./broadcasts.js";
import { lowerCompute } from "./compute.js";
import { type GraphicsPlan, planGraphics } from "./graphics.js";
import type { WaveRequest } from "./mode.js";
import { seatGraphics } from "./seating.js";
import { spreadLanes } from "./spread.js";
import { surveyWaves } from "./survey.js";

type WaveOptions = Omit<WaveRequest, "waveSize" | "hostSize">;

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
  const request = withFields(options, { waveSize: module.waveSize, hostSize });
  orderBlocks(entry.func);
  recognizeBroadcasts(entry.func);
  const isCompute = entry.model === ExecutionModel.GLCompute;
  const { mode, reason, subgroupSize, assumptions } = isCompute
    ? withFields(lowerCompute(module, entry, request), { assumptions: [] })
    : lowerGraphics(module, entry, request);
  if (mode !== "lane") simplify(entry.func);
  if (subgroupSize > 1 && profile.features.shaderMaximalReconvergence) {
    entry.modes.push(annotation(ExecutionMode.MaximallyReconvergesKHR));
  }
  return {
    mode,
    reason,
    assumptions,
    needs: subgroupSize > 1 ? { subgroupSize, ...(isCompute && { fullSubgroups: true }) } : {},
  };
}

function lowerGraphics(module: Module, { func, model }: EntryPoint, request: WaveRequest): GraphicsPlan {
  const survey = surveyWaves(func, module.waveSize);
  const plan = planGraphics(module, model === ExecutionModel.Fragment, request, survey);
  const uniformity = survey.across.length > 0 ? waveUniformity(func) : null;
  spreadLanes(module, func, (b) => seatGraphics(b, plan.exchange(b)), uniformity);
  // The stages that have barriers run a wave's worth of vertices, which on the host share nothing to wait for.
  lowerBarriers(module, func, { wave: Scope.Invocation, workgroup: Scope.Invocation });
  return plan;
}
