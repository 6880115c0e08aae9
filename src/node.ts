/** The part of the public API that needs Node: running jobs, on Vulkan or in the interpreter. */
export type { Device } from "./runtime/device.js";
export type { Job, JobData } from "./runtime/job/job.js";
export { type LoadedJob, readJobFile } from "./runtime/job/job-file.js";
export { type JobOptions, type JobResult, runJob } from "./runtime/job/run.js";
export { type DeviceOptions, openDevice } from "./runtime/open-device.js";
