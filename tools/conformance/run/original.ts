/** The jobs of a shader's own SPIR-V. Run straight on a device, they are the reference: the recompiler takes no part. */
import type { Job, JobBinding, JobData, JobDescriptor } from "../../../src/jobs/job.js";
import type { Device, Draw, Prepared } from "../../../src/runtime/device.js";
import { listedDescriptor } from "../../../src/runtime/job/bind.js";
import { DeviceData } from "../../../src/runtime/job/device-data.js";
import type { ComputeInputs } from "../../corpus/aco/bind.js";
import { pipelineLayout } from "../../corpus/aco/compile.js";
import { bytesOf, wordsOf } from "../../corpus/bytes.js";
import { fetchedAttributes } from "../../corpus/nak/bind.js";
import { ATTRIBUTE_BYTES, type Picture, type Scene, targetImage } from "../../corpus/scenes/scene.js";
import type { Resource } from "../../corpus/spirv-interface.js";
import { lavapipe } from "./devices.js";
import { type Buffers, buffersOf, type Contents, type Launch, pictureOf, runOnce } from "./launch.js";

/** The inputs' buffers are bound as storage buffers, and are given back by binding. */
export function spirvDispatchJob(
  spirv: Uint32Array,
  inputs: ComputeInputs,
): { job: Job; buffers: Record<number, JobData> } {
  const buffers = Object.entries(inputs.buffers).map(([at, data]) => [Number(at), { bytes: bytesOf(data) }] as const);
  const job: Job = {
    shaders: [{ code: bytesOf(spirv) }],
    groups: inputs.groups,
    bindings: buffers.map(([binding, storageBuffer]) => ({ binding, descriptors: [{ storageBuffer }] })),
    pushConstants: inputs.pushConstants && bytesOf(inputs.pushConstants),
  };
  return { job, buffers: Object.fromEntries(buffers) };
}

/** For all that the modules declare. */
export function bindingsOf(modules: Uint32Array[], given: Pick<Scene, "buffer" | "texture">): JobBinding[] {
  const descriptorOf = (resource: Resource, element: number): JobDescriptor => {
    if (resource.kind === "uniform-buffer") return { uniformBuffer: { bytes: given.buffer(resource, element) } };
    if (resource.kind === "storage-buffer") return { storageBuffer: { bytes: given.buffer(resource, element) } };
    const { description, texels, sampler } = given.texture(resource, element);
    const image = { ...description, bytes: texels };
    return resource.kind === "storage-image" ? { storageImage: image } : { image, sampler };
  };
  return pipelineLayout(modules).map((resource) => ({
    set: resource.set,
    binding: resource.binding,
    descriptors: Array.from({ length: resource.count }, (_, element) => descriptorOf(resource, element)),
  }));
}

export function spirvDrawJob(scene: Scene): Job {
  const modules = [scene.program.vertex, scene.program.fragment];
  return {
    shaders: modules.map((spirv) => ({ code: bytesOf(spirv) })),
    bindings: bindingsOf(modules, scene),
    draw: { ...scene.draw, attributes: fetchedAttributes(scene), targets: [targetImage(scene.target)] },
  };
}

function prepare(data: DeviceData, { shaders, groups, draw, bindings: listed = [], pushConstants }: Job): Prepared {
  const [first, second] = shaders.map(({ code }) => wordsOf(code));
  const bindings = listed.map(({ set = 0, binding, descriptors }) => ({
    set,
    binding,
    descriptors: descriptors.map((descriptor) => listedDescriptor(data, descriptor)),
  }));
  if (groups)
    return data.device.prepareDispatch({
      shader: { stage: "compute", spirv: first! },
      groups,
      bindings,
      pushConstants,
    });
  const { attributes = [], targets, indices, depth, feedback, topology, ...state } = draw!;
  return data.device.prepareDraw({
    ...state,
    topology: topology as Draw["topology"],
    shaders: [
      { stage: "vertex", spirv: first! },
      { stage: "fragment", spirv: second! },
    ],
    bindings,
    attributes: attributes.map((each) => ({ ...each, buffer: data.buffer(each), offset: 0, stride: ATTRIBUTE_BYTES })),
    colors: targets.map((target) => ({ image: data.image(target) })),
  });
}

/** `shape` reads what it wants while the device still holds it. */
export function originalJob<Output>(device: Device, job: Job, shape: (contents: Contents) => Output): Launch<Output> {
  const data = new DeviceData(device);
  let prepared: Prepared | undefined;
  const destroy = (): void => {
    prepared?.destroy();
    data.destroy();
  };
  try {
    prepared = prepare(data, job);
  } finally {
    if (!prepared) destroy();
  }
  return {
    creationMs: prepared.creationMs,
    run: (limit) => prepared.run(limit),
    read: () => shape((each) => data.read(each)!),
    destroy,
  };
}

export function originalDispatch(device: Device, spirv: Uint32Array, inputs: ComputeInputs): Launch<Buffers> {
  const { job, buffers } = spirvDispatchJob(spirv, inputs);
  return originalJob(device, job, (contents) => buffersOf(buffers, contents));
}

export function originalDraw(device: Device, job: Job): Launch<Picture> {
  return originalJob(device, job, (contents) => pictureOf(job, contents));
}

export function drawOriginal(scene: Scene): Picture {
  return runOnce(originalDraw(lavapipe(), spirvDrawJob(scene)));
}
