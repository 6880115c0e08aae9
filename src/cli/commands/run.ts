import { relative } from "node:path";
import type { CompileResult } from "../../api/options.js";
import { isSameFile } from "../../runtime/files.js";
import { runJob } from "../../runtime/job/run.js";
import { PassWatcher } from "../flags.js";
import { mayReplace, writeOutputs } from "../outputs.js";
import { describeAssumption, inform, jsonText } from "../terminal.js";
import { type JobFlags, withJob } from "./job.js";

export function runCommand(path: string, flags: JobFlags): void {
  const watcher = new PassWatcher(flags);
  withJob(path, flags, ({ job, outputs }, device, options) => {
    const { contents, shaders, deviceMs } = runJob(job, device, { ...options, afterPass: watcher.afterPass });
    // A draw has a list, with an item for each stage.
    const json = (part: (shader: CompileResult) => unknown): string =>
      jsonText(job.draw ? shaders.map(part) : part(shaders[0]!));
    const saved = outputs(contents);
    // A job may save a buffer to the file that it came from.
    const shaderFiles = job.shaders.flatMap(({ name }) => name ?? []);
    for (const [file] of saved) if (![path, ...shaderFiles].some((own) => isSameFile(own, file))) mayReplace(file);
    writeOutputs([
      ...saved,
      [flags.reflect, json(({ reflection }) => reflection)],
      [flags.stats, json(({ stats }) => stats)],
    ]);
    for (const assumption of shaders.flatMap(({ assumptions }) => assumptions)) inform(describeAssumption(assumption));
    inform(`ran on ${device.name} in ${deviceMs.toFixed(2)} ms`);
    for (const [file] of saved) inform(`saved ${relative(".", file)}`);
  });
  watcher.reportTimes();
}
