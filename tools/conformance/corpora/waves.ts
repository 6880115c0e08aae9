/** GLSL whose threads work together, against a plain reference, and hosts of every subgroup size to run it on. */

import { readSpirv } from "../../../src/guests/spirv/read.js";
import type { Size3 } from "../../../src/guests/state.js";
import type { Device } from "../../../src/runtime/device.js";
import { openInterpreter } from "../../../src/runtime/interpreter-device.js";
import type { JobOptions } from "../../../src/runtime/job/run.js";
import type { GuestDispatch } from "../../corpus/aco/bind.js";
import { bytesOf } from "../../corpus/bytes.js";
import { compileGlsl } from "../../corpus/glslang.js";
import { BARRIER_PROGRAMS } from "../../corpus/wave-programs/barriers.js";
import { instantiate, RESULTS, type WaveProgram } from "../../corpus/wave-programs/program.js";
import { SUBGROUP_PROGRAMS } from "../../corpus/wave-programs/subgroups.js";
import { type Compiler, GCN_BUILDS, NAK, radv } from "../compilers.js";
import { check, checkAsync, Mismatch } from "../harness/suite.js";
import type { Build, Corpus, Target } from "../matrix.js";
import { requireSameWords, requireValid } from "../run/compare.js";
import { runOnDawn } from "../run/dawn.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { dispatchJob, recompiledDispatch, regionsOf } from "../run/recompiled.js";

const PROGRAMS: Record<string, WaveProgram> = { ...SUBGROUP_PROGRAMS, ...BARRIER_PROGRAMS };
/** What a program computes depends on the size of a wave, so each case names its compiler. */
const GUESTS = { wave64: radv({ waveSize: 64 }), wave32: radv({ waveSize: 32 }), maxwell: NAK, gcn: GCN_BUILDS.ACO! };
/** Less than a wave, one wave, a ragged last wave, an odd number of waves, and several axes. */
const SIZES = ["21x1x1", "32x1x1", "64x1x1", "7x5x2", "96x1x1", "16x8x1"];

export interface Host {
  name: string;
  device: Device;
  options?: JobOptions;
}

export interface GuestCase {
  guest: GuestDispatch;
  expected: Uint8Array;
  /** It uses no subgroup operation, so it must come out in lane mode. */
  isPerThread: boolean;
}

const sizeOf = (text: string): Size3 => text.split("x").map(Number) as unknown as Size3;
const threadsIn = (text: string): number => sizeOf(text).reduce((a, b) => a * b);

/** Each names a program, a guest and a workgroup size. */
export function builds(guests: readonly (keyof typeof GUESTS)[] = ["wave64", "wave32", "maxwell"]): string[] {
  const names: string[] = [];
  for (const [name, { suits }] of Object.entries(PROGRAMS)) {
    for (const guest of guests) {
      const { waveSize = 32 } = GUESTS[guest];
      const suited = SIZES.filter((size) => suits?.(threadsIn(size), waveSize) ?? true);
      names.push(...suited.map((size) => `${name} ${guest} ${size}`));
    }
  }
  return names.sort();
}

export function buildCase(name: string): GuestCase {
  const [program, guest, size] = name.split(" ") as [string, keyof typeof GUESTS, string];
  const { waveSize = 32, bind } = GUESTS[guest];
  const instance = instantiate(PROGRAMS[program]!, sizeOf(size), waveSize);
  return {
    guest: bind(compileGlsl(instance.source), instance),
    expected: bytesOf(instance.expected),
    isPerThread: program in BARRIER_PROGRAMS,
  };
}

export function checkOn({ guest, expected, isPerThread }: GuestCase, { device, options }: Host): void {
  const launch = recompiledDispatch(device, guest, { verifyEach: true, ...options });
  requireSameWords(runOnce(launch)[RESULTS]!, expected);
  const { reflection, spirv } = launch.compiled[0]!;
  if (!device.name.startsWith("interpreter")) requireValid(spirv);
  const isForLockStep = reflection.waveModeReason?.includes("may meet in memory");
  if (isPerThread && options?.waveMode === undefined && reflection.waveMode !== "lane" && !isForLockStep) {
    throw new Mismatch("not in lane mode", reflection.waveModeReason ?? "");
  }
}

/** Runs the SPIR-V that was emitted, read back, in place of the IR that it was emitted from. */
function rereading(device: Device): Device {
  const prepareDispatch: Device["prepareDispatch"] = ({ shader, ...rest }) =>
    device.prepareDispatch({ ...rest, shader: { ...shader, module: readSpirv(bytesOf(shader.spirv)) } });
  return { ...device, prepareDispatch };
}

/** Half of the interpreters run their subgroups from last to first, since either order hides some missing barriers. */
export function interpreters(): Host[] {
  const sized = [4, 8, 16, 32, 64].map((subgroupSize, index) => ({
    name: `interpreter, ${subgroupSize} lanes`,
    device: openInterpreter({ subgroupSize, reversed: index % 2 === 1 }),
  }));
  const noSubgroups = { host: { profile: { subgroupSize: undefined } } };
  return [
    ...sized,
    { name: "interpreter, no subgroups", device: openInterpreter({ subgroupSize: 1 }), options: noSubgroups },
    { name: "interpreter, 16 lanes, forced to emulate", device: sized[2]!.device, options: { waveMode: "emulated" } },
    { name: "emitted SPIR-V interpreted, 64 lanes", device: rereading(sized[4]!.device) },
  ];
}

export function lavapipeHost(): Host {
  return { name: `lavapipe, ${lavapipe().profile.subgroupSize} lanes`, device: lavapipe() };
}

export const WAVE_PROGRAMS: Corpus<Compiler, Build & GuestCase> = {
  cases: () => builds(),
  open: (name) => () => {
    const built = buildCase(name);
    return [{ ...built, name, job: dispatchJob(built.guest) }];
  },
};

export function onHosts(hosts: () => Host[]): Target<Build & GuestCase> {
  return (build) => hosts().map((host) => check(build.name, host.name, () => checkOn(build, host)));
}

/** As WGSL, with the browser's subgroups. */
export const onDawnSubgroups: Target<Build & GuestCase> = async ({ name, job, guest, expected }) => [
  await checkAsync(name, "WGSL on Dawn, with subgroups", async () => {
    requireSameWords((await runOnDawn(job))(regionsOf(guest)[RESULTS]!), expected);
  }),
];
