/** AMD's RDNA2, the PS5's GPU, and GCN, the PS4's. See docs/rdna2.md and docs/gcn.md. */

import type { Compilation } from "../../driver/compilation.js";
import { simplify } from "../../opt/simplify/index.js";
import { Traffic } from "../../simt/races/traffic.js";
import { Workgroup } from "../../simt/workgroup.js";
import type { Guest } from "../guest.js";
import { GCN_CONTAINERS, RDNA2_CONTAINERS } from "./containers/index.js";
import { GCN_CODE, RDNA2_CODE } from "./containers/raw-code.js";
import { descriptorRules } from "./descriptors/decoding.js";
import { disassembleAmd } from "./disassemble.js";
import * as generations from "./generation.js";
import { LAUNCHER } from "./launch/index.js";
import { liftAmd } from "./lift/index.js";
import { separateLanes } from "./masks/index.js";
import { confineToPresent, dropMarkers } from "./masks/markers.js";
import { useOwnDescriptors } from "./masks/own-descriptors.js";
import { amdOp } from "./ops.js";
import { recognizeDerivatives } from "./passes/derivatives.js";
import { exposeDescriptorIndexes } from "./passes/descriptor-indexes.js";
import { lowerExponents } from "./passes/exponents.js";
import { shapeImages } from "./passes/image-shapes.js";
import { lowerInterpolation } from "./passes/interpolation.js";
import { findWantedBarycentrics } from "./passes/leftovers.js";
import { makeLdsOwn } from "./passes/own-lds.js";
import { addThreadIds } from "./passes/thread-ids.js";
import { dropUnusedBits } from "./passes/unused-bits.js";
import { lowerCubeProjections } from "./resources/cube.js";
import { resourceRules } from "./resources/index.js";
import type { AmdState } from "./state.js";
import { GCN_FIELDS, RDNA2_FIELDS } from "./state.js";

const isFragment = (c: Compilation): boolean => c.state.stage === "fragment";

const lacksBarycentrics = (c: Compilation): boolean =>
  isFragment(c) && !c.host.profile.features.fragmentShaderBarycentric;

const FRONT_END: Omit<Guest<AmdState>, "name" | "title" | "stateFields" | "containers"> = {
  disassemble: disassembleAmd,
  lift: liftAmd,
  ops: amdOp,
  passes: {
    idioms: [
      { name: "image-shapes", when: (c) => c.fn.mayHave(amdOp.imageAddresses), ordered: true, run: shapeImages },
      { name: "derivatives", when: isFragment, ordered: true, run: (c) => recognizeDerivatives(c.fn) },
      { name: "barycentrics", when: lacksBarycentrics, ordered: true, run: (c) => findWantedBarycentrics(c.fn) },
      {
        name: "unused-bits",
        ordered: true,
        run: (c) => dropUnusedBits(c.fn, generations.generationOf(c.state).descriptors),
      },
      { name: "thread-ids", ordered: true, run: addThreadIds },
      { name: "lanes", ordered: true, run: lanes },
      { name: "own-lds", when: (c) => c.state.stage !== "compute", ordered: true, run: makeLdsOwn },
      { name: "descriptor-indexes", ordered: true, run: (c) => exposeDescriptorIndexes(c.fn) },
      { name: "interpolation", when: isFragment, ordered: true, run: interpolation },
    ],
    late: [
      { name: "cubes", run: (c) => lowerCubeProjections(c.fn) },
      { name: "exponents", run: (c) => lowerExponents(c.fn, c.host.profile.features) },
    ],
  },
  hasMasks: true,
  resources: resourceRules,
  launcher: LAUNCHER,
};

export const RDNA2: Guest<AmdState> = {
  ...FRONT_END,
  name: generations.RDNA2.name,
  title: generations.RDNA2.title,
  stateFields: RDNA2_FIELDS,
  containers: RDNA2_CONTAINERS,
  bareCode: RDNA2_CODE,
  descriptors: descriptorRules(generations.RDNA2.descriptors),
};

export const GCN: Guest<AmdState> = {
  ...FRONT_END,
  name: generations.GCN.name,
  title: generations.GCN.title,
  stateFields: GCN_FIELDS,
  containers: GCN_CONTAINERS,
  bareCode: GCN_CODE,
  descriptors: descriptorRules(generations.GCN.descriptors),
};

function lanes(c: Compilation<AmdState>): void {
  const { fn, state, module, host } = c;
  const { waveSize, sharedBytes } = module;
  const group = state.stage === "compute" ? new Workgroup(state.workgroupSize!, waveSize, sharedBytes) : null;
  const shape = {
    waveSize,
    isFull: (group?.threads ?? 0) % waveSize === 0,
    isGraphics: group === null,
    sharedBytes,
    tracer: () => c.objects.tracer,
    threadLimit: host.threadLimit,
    traffic: group && group.threads > 1 && !c.options.ignoreLockStep ? () => new Traffic(fn, group, c.objects) : null,
  };
  if (c.options.keepMasks) {
    if (host.threadLimit) confineToPresent(fn);
    dropMarkers(fn);
  }
  c.whyMasked = c.options.keepMasks ? { reason: "masks are kept on request" } : separateLanes(fn, shape);
  if (c.whyMasked === null) return;
  useOwnDescriptors(fn);
  simplify(fn);
}

function interpolation(c: Compilation): void {
  const borrow = (reason: string): boolean => c.assumeFeature("fragmentShaderBarycentric", reason);
  c.assumptions.push(...lowerInterpolation(c.module, c.fn, c.host.profile.features, borrow));
}
