/** Runs GLSL on lavapipe twice: as it is, and recompiled from the code that RADV makes of it. */

import { texelFormat } from "../../src/guests/amd/descriptors/formats.js";
import { encodeImage, encodeSampler, RDNA2_LAYOUTS } from "../../src/guests/amd/descriptors/layouts.js";
import { texelBytes } from "../../src/host/texel-format.js";
import { bindListed } from "../../src/runtime/job/bind.js";
import { DeviceData } from "../../src/runtime/job/device-data.js";
import { runJob } from "../../src/runtime/job/run.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { GuestMemory, placeDescriptorSets, SAMPLER_GAP, stateWithUserData } from "../../tools/corpus/aco/bind.js";
import { bufferDescriptor } from "./guest-memory.js";
import { acoCompute, acoGraphics, compileGlsl, linkGlsl, validateSpirv } from "./toolchain.js";

const HEADER =
  "#version 460\n#extension GL_EXT_nonuniform_qualifier : enable\n#extension GL_EXT_demote_to_helper_invocation : enable\n";

const dataOf = (descriptor) =>
  descriptor.storageBuffer ?? descriptor.uniformBuffer ?? descriptor.storageImage ?? descriptor.image;

/**
 * `bindings` are a job's descriptors, or lists of them, by binding. Gives the final contents of each binding's first
 * element, then those of the draw's targets, from both runs.
 */
export function bothWays({ comp, vert, frag }, { bindings = [], draw, aco, state, host }) {
  const listed = bindings.map((each, binding) => ({ binding, descriptors: [each].flat() }));
  const spirv = comp
    ? [compileGlsl(HEADER + comp)]
    : Object.values(linkGlsl({ vert: HEADER + vert, frag: HEADER + frag }));
  const outputs = [
    ...listed.map(({ descriptors }) => dataOf(descriptors[0])),
    ...(draw?.targets ?? []),
    ...(draw?.depth ? [draw.depth] : []),
  ];
  const { job, placed } = guestJob(spirv, listed, draw, aco, state);
  const { contents, shaders } = runJob(job, lavapipe(), { host, verifyEach: true });
  for (const shader of shaders) validateSpirv(shader.spirv);
  return {
    wanted: runOriginal(spirv, listed, draw, outputs),
    found: outputs.map((data) => contents.get(placed.get(data) ?? data)),
    shaders,
  };
}

function runOriginal(spirv, listed, draw, outputs) {
  const device = lavapipe();
  const data = new DeviceData(device);
  const bindings = listed.map((binding) => bindListed(data, binding));
  const target = (image) => image && { image: data.image(image), clear: image.clear };
  const prepared = draw
    ? device.prepareDraw({
        ...draw,
        bindings,
        shaders: ["vertex", "fragment"].map((stage, index) => ({ stage, spirv: spirv[index] })),
        colors: draw.targets.map(target),
        depth: target(draw.depth),
      })
    : device.prepareDispatch({ bindings, shader: { stage: "compute", spirv: spirv[0] }, groups: [1, 1, 1] });
  prepared.run();
  const contents = outputs.map((each) => data.read(each));
  prepared.destroy();
  data.destroy();
  return contents;
}

function guestJob(spirv, listed, draw, aco, state) {
  const stages = draw ? Object.values(acoGraphics(...spirv, aco)) : [acoCompute(spirv[0], aco)];
  const memory = new GuestMemory();
  const placed = new Map();
  const images = [];
  const sets = placeDescriptorSets(memory, stages[0].layout, ({ binding }, element) => {
    const descriptor = listed[binding].descriptors[element];
    const data = dataOf(descriptor);
    const address = memory.place(data.bytes ?? new Uint8Array(4));
    placed.set(data, memory.regions.at(-1));
    if (!data.dimension) return bufferDescriptor(address, data.bytes.length);
    if (data.dimension === "buffer") return texelBufferDescriptor(address, data);
    images.push({ ...data, address });
    placed.set(data, images.at(-1));
    const words = encodeImage({ ...data, address, shape: data.samples ? "2d-ms" : data.dimension });
    return descriptor.sampler ? [...words, ...SAMPLER_GAP, ...encodeSampler(descriptor.sampler)] : words;
  });
  const slots = { baseVertexStartInstance: [draw?.firstVertex ?? 0, draw?.firstInstance ?? 0] };
  const shaders = stages.map((stage) => {
    const whole = stateWithUserData(stage, memory, { sets, slots });
    return { code: stage.code, state: state?.(whole) ?? whole };
  });
  const work = draw ? { draw: { ...draw, firstVertex: 0, firstInstance: 0 } } : { groups: [1, 1, 1] };
  return { job: { shaders, memory: memory.regions, images, ...work }, placed };
}

function texelBufferDescriptor(address, { format: name, size }) {
  const format = RDNA2_LAYOUTS.imageFormats.codeOf(name);
  return bufferDescriptor(address, size[0], { stride: texelBytes(texelFormat(format)), rangeCheck: 0, format });
}
