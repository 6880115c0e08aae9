import type { Job, JobData } from "../../../src/jobs/job.js";
import type { Prepared } from "../../../src/runtime/device.js";
import { floatsOf } from "../../corpus/bytes.js";
import type { Picture } from "../../corpus/scenes/scene.js";

/** A dispatch or draw that is ready to run, whether of the original SPIR-V or of recompiled guest code. */
export interface Launch<Output> extends Prepared {
  read(): Output;
}

/** The final contents of one of the job's own objects. */
export type Contents = (data: JobData) => Uint8Array;

/** The final contents of a compute shader's buffers, by binding. */
export type Buffers = Record<number, Uint8Array>;

/** Far above what any case takes, even on a busy machine. */
export const TIME_LIMIT_MS = 120_000;

export function runOnce<Output>(launch: Launch<Output>): Output {
  try {
    launch.run(TIME_LIMIT_MS);
    return launch.read();
  } finally {
    launch.destroy();
  }
}

/** The same launch, with its output in another shape. */
export function reading<Whole extends Launch<Contents>, Output>(launch: Whole, shape: (contents: Contents) => Output) {
  return { ...launch, read: (): Output => shape(launch.read()) };
}

export function buffersOf(buffers: Record<number, JobData>, contents: Contents): Buffers {
  return Object.fromEntries(Object.entries(buffers).map(([binding, data]) => [binding, contents(data)]));
}

export function pictureOf(job: Job, contents: Contents): Picture {
  const target = job.draw!.targets[0]!;
  return { width: target.size[0], height: target.size[1], pixels: floatsOf(contents(target)) };
}
