/** Runs the original SPIR-V straight on a device. This is the reference: none of the recompiler takes part. */
import type { DrawState, ImageDescription } from "../../../src/jobs/descriptions.js";
import type { Descriptor, Device } from "../../../src/runtime/device.js";
import type { ComputeInputs } from "../../corpus/aco/bind.js";
import { formatsByLocation, pipelineLayout } from "../../corpus/aco/compile.js";
import { bytesOf, floatsOf } from "../../corpus/bytes.js";
import {
  ATTRIBUTE_BYTES,
  type Picture,
  type Program,
  type Scene,
  type Texture,
  targetImage,
} from "../../corpus/scenes/scene.js";
import { readInterface } from "../../corpus/spirv-interface.js";
import { lavapipe } from "./devices.js";
import { type Buffers, buildLaunch, type Launch, runOnce } from "./launch.js";

/** The inputs' buffers are bound as storage buffers. */
export function originalDispatch(device: Device, spirv: Uint32Array, inputs: ComputeInputs): Launch<Buffers> {
  return buildLaunch((keep) => {
    const buffers = Object.entries(inputs.buffers).map(([binding, contents]) => ({
      binding: Number(binding),
      buffer: keep(device.createBuffer(bytesOf(contents))),
    }));
    const prepared = device.prepareDispatch({
      shader: { stage: "compute", spirv },
      groups: inputs.groups,
      bindings: buffers.map(({ binding, buffer }) => ({
        set: 0,
        binding,
        descriptors: [{ kind: "storage-buffer", buffer }],
      })),
      pushConstants: inputs.pushConstants && bytesOf(inputs.pushConstants),
    });
    return { prepared, read: () => Object.fromEntries(buffers.map(({ binding, buffer }) => [binding, buffer.read()])) };
  });
}

type Contents = { kind: "uniform-buffer" | "storage-buffer"; bytes: Uint8Array } | Texture;

/** A scene as plain data, which can be stored and drawn where no outside program is installed. */
export interface OriginalDraw {
  program: Program;
  bindings: { set: number; binding: number; elements: Contents[] }[];
  attributes: { location: number; format: string; bytes: Uint8Array }[];
  draw: DrawState;
  target: ImageDescription & { bytes?: Uint8Array };
}

export function describeDraw(scene: Scene): OriginalDraw {
  const { program, draw } = scene;
  const bindings = pipelineLayout([program.vertex, program.fragment]).map((resource) => {
    const { kind, set, binding, count } = resource;
    const isBuffer = kind === "uniform-buffer" || kind === "storage-buffer";
    const elements = Array.from({ length: count }, (_, element) =>
      isBuffer ? { kind, bytes: scene.buffer(resource, element) } : scene.texture(resource, element),
    );
    return { set, binding, elements };
  });
  const formats = [...formatsByLocation(readInterface(program.vertex).inputs)];
  const attributes = formats.map(([location, format]) => ({
    location,
    format,
    bytes: scene.attributes.get(location)!,
  }));
  return { program, bindings, attributes, draw, target: targetImage(scene.target) };
}

export function originalDraw(
  device: Device,
  { program, bindings, attributes, draw, target }: OriginalDraw,
): Launch<Picture> {
  return buildLaunch((keep) => {
    const descriptor = (contents: Contents): Descriptor => {
      if ("kind" in contents) return { kind: contents.kind, buffer: keep(device.createBuffer(contents.bytes)) };
      const image = keep(device.createImage(contents.description, contents.texels));
      return { kind: "combined-image-sampler", image, sampler: contents.sampler };
    };
    const image = keep(device.createImage(target, target.bytes));
    const prepared = device.prepareDraw({
      ...draw,
      shaders: [
        { stage: "vertex", spirv: program.vertex },
        { stage: "fragment", spirv: program.fragment },
      ],
      bindings: bindings.map(({ set, binding, elements }) => ({ set, binding, descriptors: elements.map(descriptor) })),
      attributes: attributes.map(({ location, format, bytes }) => {
        return { location, format, buffer: keep(device.createBuffer(bytes)), offset: 0, stride: ATTRIBUTE_BYTES };
      }),
      colors: [{ image }],
    });
    const [width, height] = target.size;
    return { prepared, read: () => ({ width, height, pixels: floatsOf(image.read()) }) };
  });
}

export function drawOriginal(scene: Scene): Picture {
  return runOnce(originalDraw(lavapipe(), describeDraw(scene)));
}
