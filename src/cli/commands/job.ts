/** What `run` and `bench` share. */

import type { Device } from "../../runtime/device.js";
import { type LoadedJob, readJobFile } from "../../runtime/job/job-file.js";
import type { JobOptions } from "../../runtime/job/run.js";
import { type DeviceOptions, openDevice } from "../../runtime/open-device.js";
import { readStateFile } from "../../runtime/shader-files.js";
import { badUsage, blaming } from "../../support/errors.js";
import { type CompilerFlags, type InputFlags, plainOptions, withFlags } from "../flags.js";

export interface JobFlags extends InputFlags, CompilerFlags, Pick<DeviceOptions, "on" | "lanes" | "validate"> {
  device?: string;
  /** In seconds. */
  timeLimit: number;
}

/** Loads the job, and keeps a device open while `work` uses them. */
export function withJob<Result>(
  path: string,
  flags: JobFlags,
  work: (job: LoadedJob, device: Device, options: JobOptions) => Result,
): Result {
  if (flags.on === "vulkan" && flags.lanes) throw badUsage("--lanes is for the interpreter");
  if (flags.on === "interpreter" && flags.device) throw badUsage("--device is for Vulkan");
  const loaded = overrideShader(readJobFile(path, flags.allow), flags);
  const options = { ...plainOptions(flags), timeLimitMs: 1000 * flags.timeLimit };
  const device = openDevice({ on: flags.on, name: flags.device, lanes: flags.lanes, validate: flags.validate });
  try {
    return blaming(path, () => work(loaded, device, options));
  } finally {
    device.destroy();
  }
}

function overrideShader(loaded: LoadedJob, flags: JobFlags): LoadedJob {
  if ((flags.isa ?? flags.stage ?? flags.state ?? flags.entry) === undefined) return loaded;
  const [shader, ...others] = loaded.job.shaders;
  if (others.length > 0) throw badUsage("--isa, --stage, --state and --entry are for jobs with one shader");
  const fromFile = flags.state === undefined ? undefined : readStateFile(flags.state, flags.allow);
  const state = withFlags({ ...shader!.state, ...fromFile }, flags);
  return { ...loaded, job: { ...loaded.job, shaders: [{ ...shader!, state, entry: flags.entry ?? shader!.entry }] } };
}
