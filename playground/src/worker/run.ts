/** Runs a shader through WebGPU: a fragment shader over a square, a job, or one workgroup of a compute shader. */
import { compileLoadedToWgsl, type WgslResult } from "../../../src/api/compile-wgsl.js";
import { selectEntry } from "../../../src/driver/entries.js";
import type { Outcome } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { NotingDevice } from "../webgpu/noting-device.js";
import { play, runOnWebGpu } from "../webgpu/run-job.js";
import { device } from "./gpu.js";
import type { Input } from "./input.js";
import { buffersOf, type Dispatch, dispatchOf, stateData } from "./job.js";
import { counting, coveringTriangle, halves, standInArgument, standInResources } from "./stand-ins.js";

const PICTURE_SIZE = 384;
const ONE_GROUP = [1, 1, 1] as const;
const KERNEL_WORKGROUP = [64, 1, 1] as const;

const DRAW_STAND_INS = "Buffers hold 0.5, and textures are a checkerboard.";
const KERNEL_STAND_INS = "One workgroup ran. Buffers count up from 0, integers are 64, and floats 0.5.";
const DISPATCH_STAND_INS = "Storage buffers count up from 0, and uniforms hold 0.5. Drop a job for real inputs.";

export async function run(input: Input): Promise<Outcome> {
  const gpu = await device();
  if (typeof gpu === "string")
    return { kind: "nothing", note: `The shader cannot run here: ${gpu}. The other panes do not need it.` };
  const { session, stateFile, shader, options } = input;
  if (session.job) return dispatch(gpu, input, dispatchOf(input), "The job ran.");
  const compiled = compileLoadedToWgsl(shader, { ...options, host: { profile: profileOf(gpu) } });
  const { stage } = compiled.reflection;
  if (stage === "fragment") return draw(gpu, compiled);
  if (stage !== "compute") return { kind: "nothing", note: `A ${stage} shader alone has nothing to show.` };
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

async function draw(gpu: GPUDevice, fragment: WgslResult): Promise<Outcome> {
  const memory = new NotingDevice(profileOf(gpu));
  const image = memory.createImage({
    dimension: "2d",
    format: "R8G8B8A8_UNORM",
    size: [PICTURE_SIZE, PICTURE_SIZE, 1],
  });
  const work = { ...standInResources(memory, fragment.bindings, halves), count: 3, colors: [{ image }] };
  await play(gpu, work, [coveringTriangle(fragment.varyings), fragment]);
  const note = `Each input is (u, v, 0.5, 1) across the square.${fragment.bindings.length > 0 ? ` ${DRAW_STAND_INS}` : ""}`;
  return { kind: "picture", size: PICTURE_SIZE, pixels: image.read(), note };
}

async function dispatchOnStandIns(gpu: GPUDevice, shader: WgslResult): Promise<Outcome> {
  const resources = standInResources(new NotingDevice(profileOf(gpu)), shader.bindings, counting);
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

async function dispatch(gpu: GPUDevice, { session, options }: Input, work: Dispatch, note: string): Promise<Outcome> {
  const { code, name, header, structurizer } = session;
  const shaders = [{ code, name, ps5Header: header, entry: options.entry, state: options.state }];
  const { contents } = await runOnWebGpu(gpu, { ...work, shaders }, { structurizer });
  const buffers = buffersOf(work).flatMap(([title, data]) => {
    const after = contents.get(data);
    return after === undefined ? [] : [{ name: title, before: data.bytes, after }];
  });
  return { kind: "buffers", buffers, note };
}
