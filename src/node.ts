/** The part of the public API that needs Node: running jobs, on Vulkan or in the interpreter. */
export type { JobInput as Job } from "./jobs/input.js";
export type { JobData } from "./jobs/job.js";
export { type LoadedJob, readJobFile } from "./runtime/job/job-file.js";
export type { JobOptions, JobResult } from "./runtime/job/run.js";
export type { DeviceOptions } from "./runtime/open-device.js";
export { openRunner, type Runner, type RunOptions } from "./runtime/runner.js";
