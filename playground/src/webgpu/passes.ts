/** Encodes one dispatch or one draw. */

import type { WgslResult } from "../../../src/api/compile-wgsl.js";
import type { Topology } from "../../../src/jobs/descriptions.js";
import type { Descriptor, Dispatch, Draw, Resources } from "../../../src/runtime/device.js";
import { badInput, unsupported } from "../../../src/support/errors.js";
import type { WgslBinding } from "../../../src/targets/wgsl/emit.js";
import type { ReplacedSlot } from "../../../src/targets/wgsl/module.js";
import { notInWebGpu, samplerDescriptor, textureFormat, vertexFormat, viewDimension } from "./formats.js";
import { cpuBuffer } from "./noting-device.js";
import type { Staging } from "./staging.js";

/** A compiled shader, or one that was written in WGSL. */
export type Stage = Pick<WgslResult, "wgsl" | "bindings"> & Partial<WgslResult>;

type DispatchWork = Omit<Dispatch, "shader">;
type DrawWork = Omit<Draw, "shaders">;
export type Work = DispatchWork | DrawWork;

const TOPOLOGIES: Partial<Record<Topology, GPUPrimitiveTopology>> = {
  points: "point-list",
  lines: "line-list",
  "line-strip": "line-strip",
  triangles: "triangle-list",
  "triangle-strip": "triangle-strip",
};

export function encodeDispatch(staging: Staging, dispatch: DispatchWork, shader: Stage): void {
  const { gpu, encoder } = staging;
  const pipeline = gpu.createComputePipeline({ layout: "auto", compute: stageOf(gpu, shader) });
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  bind(staging, pass, pipeline, dispatch, shader.bindings);
  pass.dispatchWorkgroups(...dispatch.groups);
  pass.end();
}

export function encodeDraw(staging: Staging, draw: DrawWork, shaders: Stage[]): void {
  const { attributes = [], indices, count, instances, firstVertex, firstInstance } = draw;
  const pipeline = renderPipeline(staging.gpu, draw, shaders);
  const pass = staging.encoder.beginRenderPass(attachments(staging, draw));
  pass.setPipeline(pipeline);
  bind(
    staging,
    pass,
    pipeline,
    draw,
    shaders.flatMap(({ bindings }) => bindings),
  );
  for (const [slot, attribute] of attributes.entries())
    pass.setVertexBuffer(slot, staging.buffer(attribute, GPUBufferUsage.VERTEX));
  if (draw.viewport !== undefined) {
    const [x, y, width, height] = draw.viewport;
    pass.setViewport(x, Math.min(y, y + height), width, Math.abs(height), 0, 1);
  }
  if (indices === undefined) {
    pass.draw(count, instances, firstVertex, firstInstance);
  } else {
    pass.setIndexBuffer(staging.buffer(indices, GPUBufferUsage.INDEX), `uint${indices.bits}`);
    pass.drawIndexed(count, instances, 0, firstVertex, firstInstance);
  }
  pass.end();
}

function stageOf(gpu: GPUDevice, { wgsl }: Stage): GPUProgrammableStage {
  return { module: gpu.createShaderModule({ code: wgsl }) };
}

function renderPipeline(gpu: GPUDevice, draw: DrawWork, [vertex, fragment]: Stage[]): GPURenderPipeline {
  const { attributes = [], colors, depth, indices } = draw;
  const topology = TOPOLOGIES[draw.topology ?? "triangles"];
  if (topology === undefined) throw notInWebGpu(`topology ${draw.topology}`);
  if (draw.provokingLast && fragment?.varyings?.some(({ interpolation }) => interpolation === "flat")) {
    throw notInWebGpu("flat inputs from a primitive's last vertex");
  }
  const { viewports, scissors, rasterizerDiscard, alphaToCoverage } = draw;
  const isMixed = colors.some(({ blend, writeMask = "" }) => blend || writeMask.length % 4 !== 0);
  if (viewports || scissors || rasterizerDiscard || alphaToCoverage || isMixed) {
    throw unsupported("the playground draws with one viewport, and no scissor, blending or mask");
  }
  const buffers = attributes.map(
    ({ location, format, stride, perInstance }): GPUVertexBufferLayout => ({
      arrayStride: stride,
      stepMode: perInstance ? "instance" : "vertex",
      attributes: [{ shaderLocation: location, format: vertexFormat(format), offset: 0 }],
    }),
  );
  const targets = colors.map(({ image }, location) => ({
    format: textureFormat(image.description.format),
    writeMask: fragment?.reflection?.outputs.some((output) => output.location === location) ? GPUColorWrite.ALL : 0,
  }));
  return gpu.createRenderPipeline({
    layout: "auto",
    vertex: { ...stageOf(gpu, vertex!), buffers },
    fragment: fragment && { ...stageOf(gpu, fragment), targets },
    primitive: {
      topology,
      stripIndexFormat: indices && topology.endsWith("strip") ? `uint${indices.bits}` : undefined,
      frontFace: draw.frontFace === "clockwise" ? "cw" : "ccw",
      cullMode: draw.cull,
    },
    depthStencil: depth && {
      format: textureFormat(depth.image.description.format),
      depthWriteEnabled: true,
      depthCompare: draw.depthCompare ?? "less",
    },
  });
}

function attachments(staging: Staging, { colors, depth }: DrawWork): GPURenderPassDescriptor {
  const viewOf = ({ image }: Draw["colors"][number]): GPUTextureView =>
    staging.texture(image, GPUTextureUsage.RENDER_ATTACHMENT, true).createView();
  return {
    colorAttachments: colors.map((target) => ({
      view: viewOf(target),
      loadOp: target.clear ? "clear" : "load",
      clearValue: target.clear && [...target.clear],
      storeOp: "store",
    })),
    depthStencilAttachment: depth && {
      view: viewOf(depth),
      depthLoadOp: depth.clear ? "clear" : "load",
      depthClearValue: depth.clear?.[0],
      depthStoreOp: "store",
    },
  };
}

function bind(
  staging: Staging,
  pass: GPUBindingCommandsMixin,
  pipeline: GPUPipelineBase,
  resources: Resources,
  wanted: readonly WgslBinding[],
): void {
  for (const group of new Set(wanted.map((each) => each.group))) {
    const byBinding = new Map(wanted.filter((each) => each.group === group).map((each) => [each.binding, each]));
    const entries = [...byBinding].map(([binding, each]) => ({
      binding,
      resource: resourceFor(staging, each, resources),
    }));
    pass.setBindGroup(group, staging.gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }));
  }
}

function descriptorFor(wanted: WgslBinding, { bindings, pushConstants = new Uint8Array() }: Resources): Descriptor {
  if (wanted.replaces === "push-constants") {
    return { kind: "uniform-buffer", buffer: cpuBuffer(pushConstants) };
  }
  const slot: ReplacedSlot = wanted.replaces ?? wanted;
  const listed = bindings.find(({ set, binding }) => set === slot.group && binding === slot.binding);
  const given = listed?.descriptors[slot.element ?? 0];
  if (given === undefined) throw badInput(`the job has nothing for ${wanted.name}`);
  return given;
}

function resourceFor(staging: Staging, wanted: WgslBinding, resources: Resources): GPUBindingResource {
  const given = descriptorFor(wanted, resources);
  const { kind, access } = wanted;
  if ("buffer" in given) {
    const usage = kind === "uniform" ? GPUBufferUsage.UNIFORM : GPUBufferUsage.STORAGE;
    return { buffer: staging.buffer(given, usage, kind === "storage") };
  }
  if (given.kind === "sampler" || (given.kind === "combined-image-sampler" && kind.endsWith("sampler"))) {
    return staging.gpu.createSampler(samplerDescriptor(given.sampler, kind === "comparison-sampler"));
  }
  if (!("image" in given)) throw notInWebGpu(`descriptors of the kind ${given.kind}`);
  const { image, view = {} } = given;
  const { swizzle = image.description.swizzle ?? "rgba" } = view;
  const dimension = viewDimension(wanted.type);
  const usage = access === undefined ? GPUTextureUsage.TEXTURE_BINDING : GPUTextureUsage.STORAGE_BINDING;
  return staging.texture(image, usage, access !== undefined && access !== "read", dimension).createView({
    dimension,
    format: textureFormat(view.format ?? image.description.format),
    baseMipLevel: view.baseLevel,
    mipLevelCount: access === undefined ? view.levels : 1,
    baseArrayLayer: view.baseLayer,
    arrayLayerCount: view.layers,
    ...(access === undefined && swizzle !== "rgba" && { swizzle }),
  });
}
