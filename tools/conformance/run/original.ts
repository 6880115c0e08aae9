/** Runs the original SPIR-V straight on a device. This is the reference: none of the recompiler takes part. */
import type { Binding, Descriptor, Device } from "../../../src/runtime/device.js";
import type { ComputeInputs } from "../../corpus/aco/bind.js";
import { formatsByLocation, pipelineLayout } from "../../corpus/aco/compile.js";
import { bytesOf, floatsOf } from "../../corpus/bytes.js";
import { ATTRIBUTE_BYTES, type Picture, type Scene, TARGET_FORMAT } from "../../corpus/scenes/scene.js";
import { type Resource, readInterface } from "../../corpus/spirv-interface.js";
import { type Buffers, buildLaunch, type Launch } from "./launch.js";

function bind(layout: readonly Resource[], describe: (resource: Resource, element: number) => Descriptor): Binding[] {
  return layout.map((resource) => ({
    set: resource.set,
    binding: resource.binding,
    descriptors: Array.from({ length: resource.count }, (_, element) => describe(resource, element)),
  }));
}

/** `layout` saves reflecting the module, which takes SPIRV-Cross. */
export function originalDispatch(
  device: Device,
  spirv: Uint32Array,
  inputs: ComputeInputs,
  layout = pipelineLayout([spirv]),
): Launch<Buffers> {
  return buildLaunch((keep) => {
    const buffers = new Map(
      layout.map(({ binding }) => [binding, keep(device.createBuffer(bytesOf(inputs.buffers[binding]!)))]),
    );
    const prepared = device.prepareDispatch({
      shader: { stage: "compute", spirv },
      groups: inputs.groups,
      bindings: bind(layout, ({ kind, binding }) => ({
        kind: kind === "uniform-buffer" ? kind : "storage-buffer",
        buffer: buffers.get(binding)!,
      })),
      pushConstants: inputs.pushConstants && bytesOf(inputs.pushConstants),
    });
    return {
      prepared,
      read: () => Object.fromEntries([...buffers].map(([binding, buffer]) => [binding, buffer.read()])),
    };
  });
}

export function originalDraw(device: Device, scene: Scene): Launch<Picture> {
  const { program, target } = scene;
  return buildLaunch((keep) => {
    const bindings = bind(pipelineLayout([program.vertex, program.fragment]), (resource, element) => {
      const { kind } = resource;
      if (kind === "uniform-buffer" || kind === "storage-buffer") {
        return { kind, buffer: keep(device.createBuffer(scene.buffer(resource, element))) };
      }
      const { description, texels, sampler } = scene.texture(resource, element);
      return { kind: "combined-image-sampler", image: keep(device.createImage(description, texels)), sampler };
    });
    const attributes = [...formatsByLocation(readInterface(program.vertex).inputs)].map(([location, format]) => {
      const buffer = keep(device.createBuffer(scene.attributes.get(location)!));
      return { location, format, buffer, offset: 0, stride: ATTRIBUTE_BYTES };
    });
    const size = [target.width, target.height, 1] as const;
    const image = keep(device.createImage({ dimension: "2d", format: TARGET_FORMAT, size }, bytesOf(target.pixels)));
    const prepared = device.prepareDraw({
      ...scene.draw,
      shaders: [
        { stage: "vertex", spirv: program.vertex },
        { stage: "fragment", spirv: program.fragment },
      ],
      bindings,
      attributes,
      colors: [{ image }],
    });
    return { prepared, read: () => ({ ...target, pixels: floatsOf(image.read()) }) };
  });
}
