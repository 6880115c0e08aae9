/** Runs a shader through WebGPU: a fragment shader over a square, or one workgroup of a compute shader. */
import { compileLoadedToWgsl, type WgslResult } from "../../../src/compile-wgsl.js";
import { hex } from "../../../src/formats/bytes.js";
import { selectEntry } from "../../../src/formats/load.js";
import { contentReader, readBanks } from "../../../src/formats/state-file.js";
import type { Outcome } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { NotingDevice } from "../webgpu/noting-device.js";
import { play, runOnWebGpu } from "../webgpu/run-job.js";
import { device } from "./gpu.js";
import type { Input } from "./input.js";
import { coveringTriangle, standInArguments, standInResources } from "./stand-ins.js";

const PICTURE_SIZE = 384;
const ONE_GROUP = [1, 1, 1] as const;
const KERNEL_WORKGROUP = [64, 1, 1] as const;

const STAND_INS = "Uniforms hold 0.5, storage buffers count up from 0, and textures are a checkerboard.";

export async function run(input: Input): Promise<Outcome> {
  const gpu = await device();
  if (typeof gpu === "string")
    return { kind: "nothing", note: `The shader cannot run here: ${gpu}. The other panes do not need it.` };
  const { shader, options } = input;
  const compiled = compileLoadedToWgsl(shader, { ...options, host: { profile: profileOf(gpu) } });
  const { stage } = compiled.reflection;
  if (stage === "fragment") return draw(gpu, compiled);
  if (stage !== "compute") return { kind: "nothing", note: `A ${stage} shader alone has nothing to show.` };
  return shader.isa === "spirv" ? dispatchSpirv(gpu, compiled) : dispatchGuest(gpu, input, compiled);
}

async function draw(gpu: GPUDevice, fragment: WgslResult): Promise<Outcome> {
  const memory = new NotingDevice(profileOf(gpu));
  const image = memory.createImage({
    dimension: "2d",
    format: "R8G8B8A8_UNORM",
    size: [PICTURE_SIZE, PICTURE_SIZE, 1],
  });
  const work = { ...standInResources(memory, fragment.bindings), count: 3, colors: [{ image }] };
  await play(gpu, work, [coveringTriangle(fragment.varyings), fragment]);
  const note = `Each input is (u, v, 0.5, 1) across the square.${fragment.bindings.length > 0 ? ` ${STAND_INS}` : ""}`;
  return { kind: "picture", size: PICTURE_SIZE, pixels: image.read(), note };
}

async function dispatchSpirv(gpu: GPUDevice, shader: WgslResult): Promise<Outcome> {
  const resources = standInResources(new NotingDevice(profileOf(gpu)), shader.bindings);
  const watched = resources.bindings.flatMap(({ set, binding, descriptors: [descriptor] }) =>
    descriptor?.kind === "storage-buffer"
      ? [{ name: `Set ${set}, binding ${binding}`, buffer: descriptor.buffer, before: descriptor.buffer.read() }]
      : [],
  );
  await play(gpu, { ...resources, groups: ONE_GROUP }, [shader]);
  const buffers = watched.map(({ name, buffer, before }) => ({ name, before, after: buffer.read() }));
  return { kind: "buffers", buffers, note: `One workgroup ran. ${STAND_INS}` };
}

async function dispatchGuest(gpu: GPUDevice, input: Input, { reflection }: WgslResult): Promise<Outcome> {
  const { session, stateFile, shader, options } = input;
  const read = contentReader();
  const { kernel, workgroupSize } = selectEntry(shader, options.entry).state;
  const memory = (stateFile.memory ?? []).map((region) => ({ address: region.address, bytes: read(region) }));
  const args = kernel && standInArguments(kernel);
  const job = {
    shaders: [
      { code: session.code, name: session.name, ps5Header: session.header, entry: options.entry, state: options.state },
    ],
    groups: ONE_GROUP,
    workgroupSize: workgroupSize ?? (kernel ? KERNEL_WORKGROUP : reflection.entryPoints[0]!.workgroup_size),
    constantBuffers: readBanks(stateFile.constantBuffers ?? {}, read),
    memory,
    args,
  };
  const { contents } = await runOnWebGpu(gpu, job, { structurizer: session.structurizer });
  const named = [
    ...memory.map((data) => ({ name: `Memory at ${hex(data.address)}`, data })),
    ...(args ?? []).flatMap((data, index) =>
      "kind" in data && data.kind === "buffer" ? [{ name: `Argument ${index}`, data }] : [],
    ),
  ];
  const buffers = named.map(({ name, data }) => ({ name, before: data.bytes, after: contents.get(data)! }));
  const inputs = kernel
    ? "Buffers count up from 0, integers are 64, and floats 0.5."
    : 'Its memory is the "memory" of the state.';
  return { kind: "buffers", buffers, note: `One workgroup ran. ${inputs}` };
}
