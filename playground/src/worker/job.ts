/** A job file that came with the shader, as a dispatch on buffers. */

import { conform } from "../../../src/formats/json.js";
import { type ReadContent, readBanks } from "../../../src/formats/state-file.js";
import type { Job, JobArgument, JobBinding, JobBuffer } from "../../../src/jobs/job.js";
import { type JobFile, jobSchema } from "../../../src/runtime/job/job-schema.js";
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
  const { read } = input;
  const file = conform(jobSchema, input.session.job, "the job");
  if (file.draw || file.images) throw beyondThePage(file.draw ? "a draw" : "images");
  const { groups, threads, workgroupSize, globalOffset, dimensions } = file;
  const { memory, constantBuffers } = stateData(input);
  return {
    ...{ groups, threads, workgroupSize, globalOffset, dimensions },
    memory: [...(file.memory ?? []).map((region) => ({ address: region.address, bytes: read(region) })), ...memory],
    constantBuffers: new Map([...constantBuffers, ...readBanks(file.constantBuffers ?? {}, read)]),
    args: file.args?.map((argument) => argumentOf(argument, read)),
    bindings: bindingsOf(file, read),
    pushConstants: file.pushConstants && read(file.pushConstants),
  };
}

function argumentOf(argument: NonNullable<JobFile["args"]>[number], read: ReadContent): JobArgument {
  const { localBytes, image, sampler, file, save } = argument;
  if (image || sampler) throw beyondThePage("images");
  if (localBytes !== undefined) return { localBytes };
  const isBuffer = file !== undefined || save !== undefined;
  return { bytes: read(argument), kind: isBuffer ? "buffer" : argument.hex ? "value" : undefined };
}

/** Entries that repeat a binding are the elements of its array. */
function bindingsOf({ bindings = [] }: JobFile, read: ReadContent): JobBinding[] {
  const merged = new Map<string, JobBinding>();
  for (const { set = 0, binding, storageBuffer, uniformBuffer } of bindings) {
    if (!storageBuffer && !uniformBuffer) throw beyondThePage("images");
    const buffer = { bytes: read(storageBuffer ?? uniformBuffer!) };
    const earlier = merged.get(`${set} ${binding}`)?.descriptors ?? [];
    const descriptor = storageBuffer ? { storageBuffer: buffer } : { uniformBuffer: buffer };
    merged.set(`${set} ${binding}`, { set, binding, descriptors: [...earlier, descriptor] });
  }
  return [...merged.values()];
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
