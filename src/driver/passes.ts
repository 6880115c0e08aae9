/** The passes, in order. docs/architecture.md says what each is for. */

import { depthNearLimit } from "../analysis/nesting.js";
import type { Guest } from "../guests/guest.js";
import { usableSubgroupSize } from "../host/options.js";
import { op } from "../ir/ops/index.js";
import { typeFloatPhis } from "../opt/float-phis.js";
import { simplify } from "../opt/simplify/index.js";
import { constructLiveSsa } from "../opt/ssa.js";
import { lowerResources } from "../resources/index.js";
import { lowerWaves } from "../simt/waves/index.js";
import { checkNesting } from "../structure/tree.js";
import { adjustClipSpace } from "../targets/legalize/clip-space.js";
import { deferDemotes } from "../targets/legalize/demotes.js";
import { lowerDoubles } from "../targets/legalize/doubles/index.js";
import { lowerFloats } from "../targets/legalize/floats/index.js";
import type { Target } from "../targets/target.js";
import type { Compilation, Pass } from "./compilation.js";

const isMachineCode = (c: Compilation): boolean => c.isMachineCode;
const isGraphics = (c: Compilation): boolean => c.isMachineCode && c.state.stage !== "compute";
const lacksDoubles = (c: Compilation): boolean => c.isMachineCode && !c.host.profile.features.shaderFloat64;
const lacksDemote = (c: Compilation): boolean =>
  c.isMachineCode && !c.host.profile.features.shaderDemoteToHelperInvocation && c.fn.mayHave(op.demoteIf);

/** These take a stage to per-thread code. They need nothing of the other stages. */
export function passesBeforeLinking({ passes }: Guest): Pass[] {
  return [
    { name: "lift", run: lift },
    { name: "ssa", when: isMachineCode, ordered: true, run: (c) => constructLiveSsa(c.fn) },
    { name: "simplify", when: isMachineCode, ordered: true, run: (c) => simplify(c.fn) },
    ...(passes?.idioms ?? []),
    { name: "waves", when: isMachineCode, ordered: true, run: waves },
  ];
}

/** These leave no guest operation. */
export function passesAfterLinking({ passes }: Guest): Pass[] {
  return [
    { name: "demotes", when: lacksDemote, run: (c) => deferDemotes(c.fn) },
    { name: "resources", when: isMachineCode, run: resources },
    { name: "clip-space", when: isGraphics, run: (c) => adjustClipSpace(c.module, c.fn, c.host) },
    ...(passes?.late ?? []),
    { name: "floats", when: isMachineCode, run: (c) => void c.assumptions.push(...lowerFloats(c.entryPoint, c.host)) },
    { name: "float-phis", when: isMachineCode, run: (c) => typeFloatPhis(c.fn) },
    { name: "cleanup", when: isMachineCode, ordered: true, run: (c) => simplify(c.fn) },
    { name: "doubles", when: lacksDoubles, ordered: true, run: (c) => lowerDoubles(c.module, c.entryPoint) },
  ];
}

export function targetPasses<Subject>(target: Target<unknown, Subject>, c: Compilation): Pass<Subject>[] {
  const structure = (subject: Subject): void => {
    const blocks = c.module.functions.reduce((sum, fn) => sum + fn.blocks.length, 0);
    c.structured = { blocks, guards: target.structure(subject, c.options.structurizer) };
  };
  return [...target.legalize, { name: "structure", run: structure }, ...target.afterStructure];
}

/** Every name that `afterPass` may be called with, but for `emit`. */
export function passNames(guests: readonly Guest[], targets: readonly Target<unknown>[]): string[] {
  const passes = [
    ...guests.flatMap((guest) => [...passesBeforeLinking(guest), { name: "link" }, ...passesAfterLinking(guest)]),
    ...targets.flatMap((target) => [...target.legalize, { name: "structure" }, ...target.afterStructure]),
  ];
  return [...new Set(passes.map(({ name }) => name))];
}

function lift(c: Compilation): void {
  c.lifted = c.plan.lift(c.host);
  c.assumptions.push(...c.lifted.assumptions);
  if (c.isMachineCode && c.options.structurizer !== "dispatch") checkNesting(depthNearLimit(c.fn));
}

function waves(c: Compilation): void {
  // Who asks for subgroup mode and does not describe a host means one whose subgroup is the wave.
  const fitsWave = c.options.waveMode === "subgroup" && c.options.host?.profile?.subgroupSize === undefined;
  c.waves = lowerWaves(c.module, {
    profile: {
      ...c.host.profile,
      subgroupSize: fitsWave ? c.module.waveSize : usableSubgroupSize(c.host.profile, c.state.stage),
    },
    whyMasked: c.whyMasked,
    forced: c.options.waveMode,
    approximate: c.options.approximateWaves ?? false,
    objects: c.objects,
    ignoreLockStep: c.options.ignoreLockStep,
    groupOffset: c.host.groupOffset,
  });
  c.assumptions.push(...c.waves.assumptions);
}

function resources(c: Compilation): void {
  const { state, code, host, assumptions, takenSlots } = c;
  const { guest } = c.shader;
  const { descriptors } = guest;
  const growsTables = c.options.host?.bindlessCount === undefined;
  const { origins, rules } = c.objects;
  const { base = "desktop", profile } = c.options.host ?? {};
  const statesSharedBytes = profile?.sharedBytes !== undefined || base !== "desktop";
  const subgroupSize = c.waves?.needs.subgroupSize;
  const inputs = {
    state,
    code,
    host,
    rules,
    origins,
    descriptors,
    growsTables,
    takenSlots,
    statesSharedBytes,
    subgroupSize,
  };
  c.resources = lowerResources(c.module, c.fn, inputs, c.lifted.specialized);
  assumptions.push(...c.resources.assumptions);
  c.objects.watch(c.resources.layout, c.resources.needs);
}
