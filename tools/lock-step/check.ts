/** Runs a lock-step program through wavelift on a host, and holds what it leaves against the model's. */
import type { MachineState } from "../../src/guests/index.js";
import type { Job } from "../../src/jobs/job.js";
import type { Device } from "../../src/runtime/device.js";
import { openInterpreter } from "../../src/runtime/interpreter-device.js";
import { type JobOptions, runJob } from "../../src/runtime/job/run.js";
import { hex } from "../../src/support/bytes.js";
import { Mismatch } from "../conformance/harness/suite.js";
import { bytesOf, wordsOf } from "../corpus/bytes.js";
import { ALLOCATIONS, GUESTS, type Listing, SHARED_BYTES, startOf } from "../corpus/lock-step/listing.js";
import { constantBank } from "../corpus/lock-step/maxwell/model.js";
import type { LockStepProgram } from "../corpus/lock-step/programs.js";
import { userData } from "../corpus/lock-step/rdna2/model.js";

const TIME_LIMIT_MS = 20_000;
const BUFFER_NAMES = ["the results", "the exchange buffer", "the other buffer"];

export interface Host {
  device(listing: Listing): Device;
  options?: JobOptions;
}

const apart = (subgroupSize: number): Host => ({
  device: ({ data }) =>
    openInterpreter({ subgroupSize, apart: data + Math.log2(subgroupSize), reversed: (data & 2) !== 0 }),
});

/** The first shows that the model and the front end read the listing alike. */
export const HOSTS: Record<string, Host> = {
  "masks kept, in lock step": {
    device: ({ guest }) => openInterpreter({ subgroupSize: GUESTS[guest] }),
    options: { keepMasks: true },
  },
  ...Object.fromEntries([8, 16, 32, 64].map((lanes) => [`${lanes} lanes`, apart(lanes)])),
};

export function jobOf(listing: Listing, code: Uint8Array): Job {
  const { guest, threads, width = threads } = listing;
  const memory = startOf(listing).buffers.map((bytes, index) => ({ address: ALLOCATIONS[index]!, bytes }));
  const common = { stage: "compute", workgroupSize: [width, threads / width, 1] } as const;
  const words = userData(listing);
  const rsrc2 = (Math.ceil(SHARED_BYTES / 512) << 15) | (Number(width < threads) << 11) | (words.length << 1);
  const state: MachineState =
    guest === "maxwell"
      ? { ...common, isa: "maxwell", sharedBytes: SHARED_BYTES, localBytes: 0 }
      : { ...common, isa: "rdna2", waveSize: GUESTS[guest], rsrc2, userData: words };
  const banks = guest === "maxwell" ? new Map([[0, bytesOf(Uint32Array.from(constantBank(listing)))]]) : undefined;
  return { shaders: [{ code, state }], groups: [1, 1, 1], memory, constantBuffers: banks };
}

/** Throws a `Mismatch`, or wavelift's own error. */
export function requireLockStep({ listing, wanted }: LockStepProgram, code: Uint8Array, host: Host): void {
  const job = jobOf(listing, code);
  const { contents, shaders } = runJob(job, host.device(listing), { timeLimitMs: TIME_LIMIT_MS, ...host.options });
  for (const [index, region] of job.memory!.entries()) {
    if (Buffer.compare(contents.get(region)!, wanted[index]!) === 0) continue;
    const [a, b] = [wordsOf(contents.get(region)!), wordsOf(wanted[index]!)];
    const at = b.findIndex((word, place) => word !== a[place]);
    const detail = `word ${at} of ${BUFFER_NAMES[index]} is ${hex(a[at]!)}, not ${hex(b[at]!)}`;
    throw new Mismatch(`wrong result in ${shaders[0]!.stats.waveMode} mode`, detail);
  }
}
