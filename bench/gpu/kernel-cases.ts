/** Builds the compute kernels with each guest compiler. */
import { bindCompute, type GuestDispatch } from "../../tools/corpus/aco/bind.js";
import { acoCompute } from "../../tools/corpus/aco/compile.js";
import { nakDispatch } from "../../tools/corpus/nak/bind.js";
import { fullName, inputsOf, type KernelCase, type KernelLaunch } from "./cases.js";
import { ggmlKernels } from "./ggml-kernels.js";
import { ownKernels } from "./own-kernels.js";

export interface Kernel extends Pick<KernelCase, "set" | "name" | "aside" | "output"> {
  /** For subgroups of this size. */
  source(lanes: number): Uint32Array;
  launch(): KernelLaunch;
}

const HOST_LANES = [8, 16, 32, 64];
/** ACO cannot build these for GCN, which has no 16-bit arithmetic. */
const NEEDS_HALVES = ["flash_attn_f32_f16"];

function withoutInputs(guest: GuestDispatch): GuestDispatch {
  const inputs = Object.values(guest.addresses);
  return { ...guest, memory: guest.memory.filter(({ address }) => !inputs.includes(address)) };
}

function kernelCase({ source, launch: launchOf, ...rest }: Kernel): KernelCase {
  const launch = launchOf();
  const inputs = inputsOf(launch);
  const aco = (waveSize: 32 | 64): GuestDispatch => bindCompute(acoCompute(source(waveSize), { waveSize }), inputs);
  const builds = {
    "rdna2 wave64": withoutInputs(aco(64)),
    "rdna2 wave32": withoutInputs(aco(32)),
    ...(!NEEDS_HALVES.includes(rest.name) && {
      gcn: withoutInputs(bindCompute(acoCompute(source(64), { family: "bonaire" }), inputs)),
    }),
    maxwell: withoutInputs(nakDispatch(source(32), inputs)),
  };
  return { ...rest, launch, builds, originals: Object.fromEntries(HOST_LANES.map((lanes) => [lanes, source(lanes)])) };
}

export function kernelCases(wanted: RegExp, small: boolean): KernelCase[] {
  return [...ownKernels(small), ...ggmlKernels(small)].filter((each) => wanted.test(fullName(each))).map(kernelCase);
}
