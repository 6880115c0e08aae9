/**
 * Waves in graphics stages. The host decides which invocations share a subgroup, and absent ones do not run, so a wave
 * is whatever its subgroup holds. That is exact within quads, and right for votes and broadcasts in code that does not
 * care which threads share a wave. Code that counts on a given lane being there cannot be made exact.
 */

import { ASSUMED, type Assumption, assumption } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import { type Inst, NO_OFFSET } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32, vectorType } from "../../ir/types.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { ByRank, followsFullBallot } from "../idioms/numbering.js";
import { alone, type Exchange } from "./exchange.js";
import { describe, type WavePlan, type WaveRequest } from "./mode.js";
import { derivativeQuad, withQuadOperations } from "./quads.js";
import { subgroupExchange } from "./seating.js";
import { QUAD, reachOf, type Survey } from "./survey.js";

export interface GraphicsPlan extends WavePlan {
  assumptions: Assumption[];
  exchange(entry: Builder): Exchange;
}

export function planGraphics(module: Module, isFragment: boolean, request: WaveRequest, survey: Survey): GraphicsPlan {
  const { waveSize, forced } = request;
  if (forced === "emulated") {
    throw unsupported("only compute shaders can emulate a wave", { advice: "Leave the wave mode to wavelift." });
  }
  const wide = survey.across.filter((inst) => !isFragment || reachOf(inst, waveSize) > QUAD);
  const usesPlace = survey.across.length + survey.placed.length > 0;
  const usesQuads = isFragment && (wide.length < survey.across.length || survey.placed.length > 0);
  const subgroupSize = usesPlace && forced !== "lane" ? (request.hostSize ?? 1) : 1;
  const width = subgroupSize > 1 ? Math.min(subgroupSize, waveSize) : usesQuads ? QUAD : 1;

  const inexact = [...wide, ...survey.placed].find((inst) =>
    needsGivenLane(inst, width, waveSize, request.whyMasked === null),
  );
  // Derivatives need whole quads, and a vote in per-thread code is taken by parts of them.
  const misplaced = subgroupSize === 1 && usesQuads && request.whyMasked === null ? wide[0] : undefined;
  const assumptions = judge(request, inexact ?? misplaced, wide[0], width);

  const exchange = (b: Builder): Exchange => {
    if (subgroupSize === 1 && !usesQuads) return alone(b);
    if (subgroupSize === 1) return derivativeQuad(b, loadBuiltIn(b, module, BuiltIn.FragCoord, vectorType(F32, 4)));
    const hostLane = loadBuiltIn(b, module, BuiltIn.SubgroupLocalInvocationId, U32);
    const subgroup = subgroupExchange(b, subgroupSize, waveSize, hostLane);
    return isFragment ? withQuadOperations(subgroup) : subgroup;
  };
  if (subgroupSize === 1) return { mode: "lane", subgroupSize, slots: 1, assumptions, exchange };
  const why = survey.whyWave ?? { reason: "a lane reads its place in the wave", offset: survey.placed[0]!.offset };
  const reason = `${describe(why)}${isFragment && survey.reach === QUAD ? " within quads" : ""}`;
  return { mode: "subgroup", reason, subgroupSize, slots: 1, assumptions, exchange };
}

/** Whether an instruction counts on some lane beyond its quad being there. */
function needsGivenLane(inst: Inst, width: number, waveSize: number, isPerThread: boolean): boolean {
  if (isPerThread && (followsFullBallot(inst.block!) || new ByRank(waveSize, inst.block!).sourcesOf(inst)))
    return false;
  const constantOf = (index: number): bigint | null =>
    inst.args[index]!.op === op.constant ? BigInt(op.constant.of(inst.args[index]!)) : null;
  if (inst.op === op.readLane) return (constantOf(1) ?? 0n) >= width;
  if (inst.op === op.laneBit) {
    const mask = constantOf(0) ?? 0n;
    return mask !== (mask & 15n) * (((1n << BigInt(waveSize)) - 1n) / 15n);
  }
  return inst.op === op.shuffle || inst.op === op.permute || inst.op === op.anyInQuad;
}

function judge(request: WaveRequest, inexact: Inst | undefined, vote: Inst | undefined, width: number): Assumption[] {
  const group = `the ${width === 1 ? "one invocation" : `${width} invocations or fewer`} that the host runs together`;
  if (inexact === undefined) {
    const reason = `the shader is taken not to care which threads share a wave: its votes and broadcasts span ${group}`;
    return vote === undefined ? [] : [assumption(ASSUMED.anyWave, width, reason)];
  }
  if (!request.approximate) {
    throw unsupported("the shader needs given lanes of its wave, and in a graphics stage the host need not have them", {
      offset: inexact.offset === NO_OFFSET ? undefined : inexact.offset,
      advice: "Pass --approximate-waves to run it on whatever lanes the host has; its results may then differ.",
    });
  }
  return [assumption(ASSUMED.approximateWaves, width, `an approximation was accepted: a wave is ${group}`)];
}
