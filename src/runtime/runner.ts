import type { Job } from "../jobs/job.js";
import { type JobOptions, type JobResult, runJob } from "./job/run.js";
import { type DeviceOptions, openDevice } from "./open-device.js";

/** An open device that runs jobs, one at a time. */
export interface Runner {
  /** The device's name. */
  readonly name: string;
  /** Recompiles the job's shaders, executes them and waits. The job's own bytes are left as they were. */
  run(job: Job, options?: JobOptions): JobResult;
  close(): void;
}

export function openRunner(options?: DeviceOptions): Runner {
  const device = openDevice(options);
  return {
    name: device.name,
    run: (job, jobOptions) => runJob(job, device, jobOptions),
    close: () => device.destroy(),
  };
}
