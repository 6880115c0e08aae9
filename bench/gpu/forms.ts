/** The ways in which a shader is recompiled, each a column of the tables. */
import type { JobOptions } from "../../src/runtime/job/run.js";
import type { Build } from "./cases.js";

export interface Form {
  name: string;
  build: Build;
  options: JobOptions;
}

export const NATIVE = "native";
/** The original a second time. Its distance from 1 is the noise. */
export const CONTROL = "native again";

export const FORMS: readonly Form[] = [
  { name: "RDNA2 wave64", build: "rdna2 wave64", options: {} },
  { name: "RDNA2 wave32", build: "rdna2 wave32", options: {} },
  { name: "RDNA2 goto", build: "rdna2 wave64", options: { structurizer: "goto" } },
  { name: "RDNA2 dispatch", build: "rdna2 wave64", options: { structurizer: "dispatch" } },
  // In wave32, so that a wave is one subgroup of an NVIDIA GPU, as emulators have it.
  {
    name: "RDNA2 dispatch --keep-masks",
    build: "rdna2 wave32",
    options: { structurizer: "dispatch", keepMasks: true },
  },
  { name: "GCN", build: "gcn", options: {} },
  { name: "GCN fused", build: "gcn", options: { host: { fuseMultiplyAdd: true } } },
  { name: "Maxwell", build: "maxwell", options: {} },
  // Built for resolution scaling, and run at a scale of 1.
  { name: "RDNA2 wave64, scalable", build: "rdna2 wave64", options: { host: { resolutionScaling: true } } },
  { name: "Maxwell, scalable", build: "maxwell", options: { host: { resolutionScaling: true } } },
  { name: "Maxwell goto", build: "maxwell", options: { structurizer: "goto" } },
  { name: "Maxwell dispatch", build: "maxwell", options: { structurizer: "dispatch" } },
];
