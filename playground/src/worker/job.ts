/** A job file that came with the shader, as a dispatch on buffers. */

import { readBanks } from "../../../src/driver/state-file.js";
import { conform } from "../../../src/formats/json.js";
import type { Job, JobBuffer } from "../../../src/jobs/job.js";
import { jobSchema } from "../../../src/runtime/job/job-schema.js";
import { loadJob } from "../../../src/runtime/job/load-job.js";
import { hex } from "../../../src/support/bytes.js";
import { unsupported } from "../../../src/support/errors.js";
import type { Input } from "./input.js";

/** All of a job but its shader. */
export type Dispatch = Omit<Job, "shaders">;

function beyondThePage(what: string): Error {
  return unsupported(`the playground runs no job with ${what}`, { advice: "Use wavelift run." });
}

/** The state's own memory and banks. */
export function stateData({ stateFile, read }: Input): Required<Pick<Job, "memory" | "constantBuffers">> {
  return {
    memory: (stateFile.memory ?? []).map((region) => ({ address: region.address, bytes: read(region) })),
    constantBuffers: readBanks(stateFile.constantBuffers ?? {}, read),
  };
}

export function dispatchOf(input: Input): Dispatch {
  const file = conform(jobSchema, input.session.job, "the job");
  if (file.draw) throw beyondThePage("a draw");
  // The shader and its state are the page's own.
  const { shaders, ...job } = loadJob(
    { ...file, shaders: undefined, state: undefined },
    {
      read: input.read,
      shader: () => ({ code: input.code }),
      image() {
        throw beyondThePage("images");
      },
      keep: (_, make) => make(),
    },
  );
  const { memory, constantBuffers } = stateData(input);
  return {
    ...job,
    memory: [...job.memory!, ...memory],
    constantBuffers: new Map([...constantBuffers, ...(job.constantBuffers ?? [])]),
  };
}

/** What a dispatch can write to, each with a title. */
export function buffersOf({ memory = [], args = [], bindings = [] }: Dispatch): [name: string, data: JobBuffer][] {
  type Named = [string, JobBuffer];
  return [
    ...memory.map((data): Named => [`Memory at ${hex(data.address)}`, data]),
    ...args.flatMap((data, index): Named[] =>
      "bytes" in data && data.kind !== "value" ? [[`Argument ${index}`, data]] : [],
    ),
    ...bindings.flatMap(({ set, binding, descriptors }) =>
      descriptors.flatMap((each): Named[] =>
        "storageBuffer" in each ? [[`Set ${set}, binding ${binding}`, each.storageBuffer]] : [],
      ),
    ),
  ];
}
