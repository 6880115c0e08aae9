/** The passes, in order. docs/architecture.md says what each is for. */
import { depthNearLimit } from "../analysis/nesting.js";
import { separateLanes } from "../guests/amd/masks/index.js";
import { dropMarkers } from "../guests/amd/masks/markers.js";
import { masksToBooleans } from "../guests/amd/masks/masks.js";
import { useOwnDescriptors } from "../guests/amd/masks/own-descriptors.js";
import { recognizeDerivatives } from "../guests/amd/passes/derivatives.js";
import { lowerExponents } from "../guests/amd/passes/exponents.js";
import { lowerInterpolation } from "../guests/amd/passes/interpolation.js";
import { readInput } from "../guests/index.js";
import { recognizeMaxwellIdioms } from "../guests/maxwell/idioms/index.js";
import { typeFloatPhis } from "../opt/float-phis.js";
import { inlineCalls } from "../opt/inline.js";
import { simplify } from "../opt/simplify/index.js";
import { constructLiveSsa } from "../opt/ssa.js";
import { lowerResources } from "../resources/index.js";
import { checkSharedSize } from "../simt/barriers/shared-size.js";
import { unorderedAliases } from "../simt/races/doubts.js";
import { lowerWaves } from "../simt/waves/index.js";
import { structureModule } from "../structure/ir/index.js";
import { checkNesting } from "../structure/tree.js";
import { adjustClipSpace } from "../targets/legalize/clip-space.js";
import { lowerFloats } from "../targets/legalize/floats/index.js";
import type { Compilation } from "./compilation.js";

export interface Pass {
  name: string;
  /** By default it always runs. */
  when?: (c: Compilation) => boolean;
  /** It leaves the blocks in reverse postorder, which the verifier then checks. */
  ordered?: true;
  run: (c: Compilation) => void;
}

const isGuest = (c: Compilation): boolean => c.shader.isa !== "spirv";
const isAmd = (c: Compilation): boolean => c.shader.isa === "rdna2";
const isAmdFragment = (c: Compilation): boolean => isAmd(c) && c.state.stage === "fragment";
const isGuestGraphics = (c: Compilation): boolean => isGuest(c) && c.state.stage !== "compute";
const isMaxwell = (c: Compilation): boolean => c.shader.isa === "maxwell";

export const PASSES: readonly Pass[] = [
  { name: "lift", run: lift },
  { name: "inline", when: (c) => !isGuest(c) && c.options.inline === true, run: (c) => inlineCalls(c.module) },
  { name: "ssa", when: isGuest, ordered: true, run: (c) => constructLiveSsa(c.fn) },
  { name: "simplify", when: isGuest, ordered: true, run: (c) => simplify(c.fn) },
  { name: "idioms", when: isMaxwell, ordered: true, run: (c) => recognizeMaxwellIdioms(c.fn, c.state.stage) },
  { name: "derivatives", when: isAmdFragment, ordered: true, run: (c) => recognizeDerivatives(c.fn) },
  { name: "lanes", when: isAmd, ordered: true, run: lanes },
  { name: "interpolation", when: isAmdFragment, ordered: true, run: interpolation },
  { name: "waves", when: isGuest, ordered: true, run: waves },
  { name: "resources", when: isGuest, run: resources },
  { name: "clip-space", when: isGuestGraphics, run: (c) => adjustClipSpace(c.module, c.fn, c.host) },
  { name: "exponents", when: isAmd, run: (c) => lowerExponents(c.fn, c.host.profile.features) },
  { name: "floats", when: isGuest, run: (c) => lowerFloats(c.module.entryPoints[0]!, c.host.profile.features) },
  { name: "float-phis", when: isGuest, run: (c) => typeFloatPhis(c.fn) },
  { name: "cleanup", when: isGuest, ordered: true, run: (c) => simplify(c.fn) },
  { name: "structure", run: structure },
];

/** For the back ends that structure in a dialect of their own. */
export const LOWERING_PASSES = PASSES.filter(({ name }) => name !== "structure");

function lift(c: Compilation): void {
  const { module, state, assumptions, instructions } = readInput(c.shader, c.entry, c.options.entry, c.host);
  c.module = module;
  c.state = state;
  c.instructions = instructions;
  c.assumptions.push(...assumptions);
  if (isGuest(c) && c.options.structurizer !== "dispatch") checkNesting(depthNearLimit(c.fn));
}

function lanes(c: Compilation): void {
  const { keepMasks, waveMode = "lane" } = c.options;
  if (keepMasks) c.whyMasked = { reason: "masks are kept on request" };
  else if (waveMode === "lane") c.whyMasked = separateLanes(c.fn, c.module.waveSize);
  else {
    masksToBooleans(c.fn, c.module.waveSize);
    c.whyMasked = { reason: `${waveMode} mode was asked for` };
  }
  if (c.whyMasked === null) return;
  dropMarkers(c.fn, c.host.threadLimit);
  useOwnDescriptors(c.fn);
  simplify(c.fn);
}

function waves(c: Compilation): void {
  // Who asks for subgroup mode and does not describe a host means one whose subgroup is the wave.
  const fitsWave = c.options.waveMode === "subgroup" && c.options.host?.profile?.subgroupSize === undefined;
  const { mode, reason, needs, assumptions, dependsOnAliasing } = lowerWaves(c.module, {
    profile: fitsWave ? { ...c.host.profile, subgroupSize: c.module.waveSize } : c.host.profile,
    whyMasked: c.whyMasked,
    forced: c.options.waveMode,
    approximate: c.options.approximateWaves ?? false,
    anyPlacement: c.host.bufferPlacement === "any",
    groupOffset: c.host.groupOffset,
  });
  c.dependsOnAliasing = dependsOnAliasing;
  c.waveMode = mode;
  c.waveModeReason = reason;
  c.assumptions.push(...assumptions);
  Object.assign(c.needs, needs);
}

function interpolation(c: Compilation): void {
  c.assumptions.push(...lowerInterpolation(c.module, c.fn, c.host.profile.features));
}

function resources(c: Compilation): void {
  const { state, host, assumptions } = c;
  const isa = isAmd(c) ? "rdna2" : "maxwell";
  const { layout, needs } = lowerResources(c.module, {
    isa,
    stage: state.stage,
    state,
    code: c.shader.code,
    host,
    assumptions,
  });
  c.layout = layout;
  Object.assign(c.needs, needs);
  if (c.dependsOnAliasing) assumptions.push(...unorderedAliases(layout, needs, state, c.waveMode));
  assumptions.push(...checkSharedSize(c.module, host.profile, c.options.host?.profile?.sharedBytes !== undefined));
}

function structure(c: Compilation): void {
  c.blocks = c.module.functions.reduce((sum, fn) => sum + fn.blocks.length, 0);
  c.guards = structureModule(c.module, { structurizer: c.options.structurizer });
}
