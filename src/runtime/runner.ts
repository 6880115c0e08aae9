import type { JobInput } from "../jobs/input.js";
import { writeFiles } from "./files.js";
import { checkJob } from "./job/in-memory.js";
import { JobFiles } from "./job/job-file.js";
import { loadJob } from "./job/load-job.js";
import { type JobOptions, type JobResult, runJob } from "./job/run.js";
import { type DeviceOptions, openDevice } from "./open-device.js";

export interface RunOptions extends JobOptions {
  /** The folder that the job's paths start from, and must stay under. By default the working directory. */
  folder?: string;
  /** Further folders that they may reach. */
  allow?: readonly string[];
}

/** An open device that runs jobs, one at a time. */
export interface Runner {
  /** The device's name. */
  readonly name: string;
  /** Recompiles the job's shaders, executes them and writes every `save`. The job's own bytes are left as they were. */
  run(job: JobInput, options?: RunOptions): JobResult<object>;
  close(): void;
}

export function openRunner(options?: DeviceOptions): Runner {
  const device = openDevice(options);
  return {
    name: device.name,
    run(job, { folder = ".", allow = [], ...jobOptions } = {}) {
      const files = new JobFiles(folder, allow);
      const { contents, ...result } = runJob(loadJob(checkJob(job, files.own), files), device, jobOptions);
      writeFiles(files.outputs(contents));
      return { ...result, contents: new Map([...files.data].map(([own, data]) => [own, contents.get(data)!])) };
    },
    close: () => device.destroy(),
  };
}
