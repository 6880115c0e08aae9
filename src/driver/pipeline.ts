/** The driver's part of linking: from shaders to the stages that are lifted, and from those to the host's. */

import { isMachineCode } from "../guests/guest.js";
import { STAGES } from "../guests/state.js";
import type { HostOptions } from "../host/options.js";
import { link } from "../link/index.js";
import { Pipeline } from "../link/pipeline.js";
import { HostStage } from "../link/stage.js";
import type { PipelineState } from "../link/state.js";
import { withBudgets } from "../support/budgets.js";
import { badInput, blaming } from "../support/errors.js";
import { Compilation, type StageSource } from "./compilation.js";
import { withoutUndefined } from "./entries.js";

/** A `pipeline` is one guest's, and in order. A `draw` may be in any, and is linked only if it is one guest's. */
export type Joining = "alone" | "pipeline" | "draw";

/** A replacement has the guest's locations, so its neighbours keep theirs. */
function areLinked(stages: readonly Compilation[], joining: Joining): boolean {
  const { guest } = stages[0]!.shader;
  return joining !== "alone" && isMachineCode(guest) && stages.every((c) => c.shader.guest === guest && !c.replacement);
}

export function planStages(sources: readonly StageSource[], defaultHost: HostOptions, joining: Joining): Compilation[] {
  const start = (index: number): Compilation => {
    const c = blaming(sources[index]!.name, () => new Compilation(sources[index]!, defaultHost));
    c.plan.shaders = [index];
    return c;
  };
  const each = sources.map((_, index) => start(index));
  const [first] = each as [Compilation];
  const stranger = each.find(({ shader }) => shader.guest !== first.shader.guest);
  if (stranger && joining === "pipeline") {
    const [one, other] = [first, stranger].map(({ name, shader }) => `${name} is ${shader.guest.title} code`);
    throw badInput(`the pipeline mixes guests: ${one}, and ${other}`, { advice: "Compile each alone." });
  }
  const { guest } = first.shader;
  if (!guest.stagesOf || !areLinked(each, joining)) return each;
  const plans = guest.stagesOf(each.map(({ code, entry, name }) => ({ code, entry, name: name! })));
  return plans.map((plan) => Object.assign(start(plan.shaders[0]!), { plan }));
}

export function linkStages(lifted: readonly Compilation[], joining: Joining): Compilation[] {
  const rank = ({ state }: Compilation): number => STAGES.indexOf(state.stage);
  const ordered = joining === "draw" ? lifted.toSorted((a, b) => rank(a) - rank(b)) : lifted;
  const isLinked = areLinked(ordered, joining);
  if (isLinked || joining === "pipeline") checkOrder(ordered);
  const owners = new Map(ordered.map((c) => [new HostStage(c.state.stage, c.module), c]));
  const leader = ordered.find((c) => c.isMachineCode) ?? ordered[0]!;
  const state: PipelineState = Object.assign(
    {},
    ...ordered.map((c) => withoutUndefined(c.state.pipeline ?? {})).reverse(),
  );
  const pipeline = new Pipeline([...owners.keys()], state, isLinked, leader);
  withBudgets(leader.spentBudgets, () => link(pipeline, (stage) => owners.get(stage)!.state));

  const { last, draw } = pipeline;
  return pipeline.stages.map((stage) => {
    const c = owners.get(stage) ?? generated(stage, owners.get(stage.origin!)!);
    Object.assign(c, { linked: stage, isLinked, draw, takenSlots: leader.takenSlots });
    if (joining !== "alone" && stage !== last) c.host = { ...c.host, flipY: false, depthRange: "zero-to-one" };
    if (state.windowCoordinates) c.host = { ...c.host, depthRange: "zero-to-one" };
    return c;
  });
}

function generated({ module, stage }: HostStage, origin: Compilation): Compilation {
  const c = new Compilation(origin, origin.host);
  c.host = origin.host;
  c.plan = origin.plan;
  c.assumptions.length = 0;
  c.lifted = { module, state: { ...origin.state, stage }, assumptions: [], instructions: 0 };
  return c;
}

/** A stage's push constants follow those of the stages before it. */
export function leaveRoom(c: Compilation, before: readonly Compilation[]): void {
  const used = 4 * before.reduce((sum, { resources }) => sum + (resources?.layout.push_constants.length ?? 0), 0);
  const { offset, size } = c.host.pushConstants;
  if (used > 0) c.host = { ...c.host, pushConstants: { offset: offset + used, size: Math.max(size - used, 0) } };
}

function checkOrder(stages: readonly Compilation[]): void {
  const named = ({ name, state }: Compilation): string => `the ${state.stage} shader ${name}`;
  const advice = "List the stages in the hardware's order, from a vertex shader on.";
  for (const [index, after] of stages.entries()) {
    const before = stages[index - 1];
    if (!before) continue;
    const [from, to] = [before.state.stage, after.state.stage];
    const follows = from === "tess-control" ? to === "tess-evaluation" : STAGES.indexOf(to) > STAGES.indexOf(from);
    if (!follows || from === "compute") throw badInput(`${named(after)} cannot follow ${named(before)}`, { advice });
  }
  const [first, last] = [stages[0]!, stages.at(-1)!];
  if (first.state.stage !== "vertex" && first.state.stage !== "compute") {
    const rest = stages[1] ? `, before ${named(stages[1])}` : "";
    throw badInput(`a draw needs a vertex shader, and the pipeline starts with ${named(first)}${rest}`, { advice });
  }
  if (last.state.stage === "tess-control") throw badInput(`no evaluation shader follows ${named(last)}`, { advice });
}
