/** Runs a job, or one workgroup of a compute shader. */
import type { WgslResult } from "../../../src/api/compile-wgsl.js";
import { selectEntry } from "../../../src/driver/entries.js";
import type { Outcome } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { NotingDevice } from "../webgpu/noting-device.js";
import { play } from "../webgpu/play.js";
import { runOnWebGpu } from "../webgpu/run-job.js";
import type { Input } from "./input.js";
import { buffersOf, type Dispatch, dispatchOf, stateData } from "./job.js";
import { counting, halves, standInArgument, standInResources } from "./stand-ins.js";

const ONE_GROUP = [1, 1, 1] as const;
const KERNEL_WORKGROUP = [64, 1, 1] as const;

const KERNEL_STAND_INS = "One workgroup ran. Buffers count up from 0, integers are 64, and floats 0.5.";
const DISPATCH_STAND_INS = "Storage buffers count up from 0, and uniforms hold 0.5. Drop a job for real inputs.";

export function runJob(gpu: GPUDevice, input: Input): Promise<Outcome> {
  return dispatch(gpu, input, dispatchOf(input), "The job ran.");
}

export function runWorkgroup(gpu: GPUDevice, input: Input, compiled: WgslResult): Promise<Outcome> {
  const { stateFile, shader, options } = input;
  if (shader.entries.length === 0) return dispatchOnStandIns(gpu, compiled);
  const entry = selectEntry(shader, options.entry);
  const args = shader.guest.launcher?.parameters?.(entry)?.map(standInArgument);
  if (args) {
    const { workgroupSize = KERNEL_WORKGROUP } = entry.state;
    return dispatch(gpu, input, { ...stateData(input), groups: ONE_GROUP, workgroupSize, args }, KERNEL_STAND_INS);
  }
  if (!stateFile.memory) return dispatchOnStandIns(gpu, compiled);
  const work = { ...stateData(input), groups: ONE_GROUP };
  return dispatch(gpu, input, work, "One workgroup ran, on the memory that the state gives.");
}

async function dispatchOnStandIns(gpu: GPUDevice, shader: WgslResult): Promise<Outcome> {
  const resources = standInResources(new NotingDevice(profileOf(gpu)), shader.bindings, {
    bytes: ({ kind }) => (kind === "uniform" ? halves() : counting()),
  });
  const watched = resources.bindings.flatMap(({ set, binding, descriptors }) =>
    descriptors.flatMap((each) =>
      each.kind === "storage-buffer"
        ? [{ name: `Set ${set}, binding ${binding}`, buffer: each.buffer, before: each.buffer.read() }]
        : [],
    ),
  );
  await play(gpu, { ...resources, groups: ONE_GROUP }, [shader]);
  const buffers = watched.map(({ name, buffer, before }) => ({ name, before, after: buffer.read() }));
  return { kind: "buffers", buffers, note: `One workgroup ran. ${DISPATCH_STAND_INS}` };
}

async function dispatch(gpu: GPUDevice, input: Input, work: Dispatch, note: string): Promise<Outcome> {
  const { code, header, options } = input;
  const { name, structurizer } = options;
  const shaders = [{ code, name, ps5Header: header, entry: options.entry, state: options.state }];
  const { contents } = await runOnWebGpu(gpu, { ...work, shaders }, { structurizer });
  const buffers = buffersOf(work).flatMap(([title, data]) => {
    const after = contents.get(data);
    return after === undefined ? [] : [{ name: title, before: data.bytes, after }];
  });
  return { kind: "buffers", buffers, note };
}
