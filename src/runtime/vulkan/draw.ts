/** Graphics pipelines, drawn with dynamic rendering. */

import { BLEND_FACTORS, BLEND_OPERATIONS, type BlendEquation, COMPARES, TOPOLOGIES } from "../../jobs/descriptions.js";
import { formatInfo, layerCount } from "../../jobs/image-layout.js";
import { badInput } from "../../support/errors.js";
import type { Draw, Prepared, RenderTarget } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import type { VulkanBuffer } from "./buffer.js";
import type { Context, Scope } from "./context.js";
import { BoundResources } from "./descriptors.js";
import { withFeedback } from "./feedback.js";
import { LAYOUT, type VulkanImage } from "./image.js";
import { preparePipeline, stageInfo } from "./stages.js";
import type { Input } from "./structs.js";

const CULL_MODES = { none: 0, front: vk.VK_CULL_MODE_FRONT_BIT, back: vk.VK_CULL_MODE_BACK_BIT };

/** What all the targets of a draw have in common. */
interface Framebuffer {
  extent: { width: number; height: number };
  layers: number;
  samples: number;
}

export function prepareDraw(scope: Scope, draw: Draw): Prepared {
  const { context } = scope;
  const { vulkan, device } = context;
  checkStages(draw);
  const framebuffer = framebufferOf(draw);
  const resources = new BoundResources(scope, draw);
  const info: Input<"VkGraphicsPipelineCreateInfo"> = {
    ...geometryState(context, draw, framebuffer),
    ...outputState(context, draw, framebuffer),
    layout: resources.layout,
    pStages: draw.shaders.map((shader) => stageInfo(scope, shader)),
  };
  const rendering: Input<"VkRenderingInfo"> = {
    renderArea: { extent: framebuffer.extent },
    layerCount: framebuffer.layers,
    pColorAttachments: draw.colors.map((target) => attachment(scope, target, "colour targets")),
    pDepthAttachment: draw.depth && attachment(scope, draw.depth, "depth targets"),
  };
  const capture = draw.feedback && withFeedback(scope, draw.feedback);
  return preparePipeline(
    scope,
    () => vulkan.get("vkCreateGraphicsPipelines", device, 0, 1, info, null),
    (commands, pipeline) => {
      const render = (around = (record: () => void): void => record()): void => {
        vulkan.call("vkCmdBeginRendering", commands, rendering);
        resources.bind(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        around(() => recordDraw(context, commands, draw));
        vulkan.call("vkCmdEndRendering", commands);
      };
      if (capture) capture(commands, render);
      else render();
    },
  );
}

/** A driver would crash on these rather than say so. */
function checkStages({ shaders, topology, patchVertices }: Draw): void {
  const stages = shaders.map(({ stage }) => stage);
  const tessellation = [
    stages.includes("tess-control"),
    stages.includes("tess-evaluation"),
    topology === "patches",
    patchVertices !== undefined,
  ];
  if (!stages.includes("vertex")) throw badInput("a draw needs a vertex shader");
  if (stages.includes("compute") || new Set(stages).size < stages.length) {
    throw badInput(`a draw cannot run the stages ${stages.join(", ")}`, { advice: "Give each graphics stage once." });
  }
  if (tessellation.includes(true) && tessellation.includes(false)) {
    throw badInput('tessellation needs both of its stages, the topology "patches", and patchVertices');
  }
}

function framebufferOf({ colors, depth, viewport = [0, 0, 1, 1] }: Draw): Framebuffer {
  const shapes = [...colors, ...(depth ? [depth] : [])].map(({ image: { description }, layer }): Framebuffer => {
    if (description.dimension === "3d")
      throw badInput("a 3d image cannot be a render target", { advice: "Use a 2d-array." });
    const [width, height] = description.size;
    return {
      extent: { width, height },
      layers: layer === undefined ? layerCount(description) : 1,
      samples: description.samples ?? 1,
    };
  });
  if (new Set(shapes.map((shape) => JSON.stringify(shape))).size > 1) {
    throw badInput("the render targets differ in size, layers or samples", { advice: "Make them alike." });
  }
  const [x, y, width, height] = viewport;
  return shapes[0] ?? { extent: { width: x + width, height: Math.max(y, y + height) }, layers: 1, samples: 1 };
}

/** From vertex fetch to the rasterizer. */
function geometryState(context: Context, draw: Draw, { extent }: Framebuffer): Input<"VkGraphicsPipelineCreateInfo"> {
  const { vulkan } = context;
  const [widest, highest] = context.adapter.properties.limits.maxViewportDimensions;
  const pViewports = (draw.viewports ?? [draw.viewport ?? [0, 0, extent.width, extent.height]]).map((given) => {
    const [x, y, width = 0, height = 0, minDepth = 0, maxDepth = 1] = given;
    if (width <= 0 || width > widest! || Math.abs(height) > highest!)
      throw badInput(`a viewport cannot be ${width} x ${height}`);
    return { x, y, width, height, minDepth, maxDepth };
  });
  const pScissors = pViewports.map((_, index) => {
    const [x, y, width = extent.width, height = extent.height] = draw.scissors?.[index] ?? [];
    return { offset: { x, y }, extent: { width, height } };
  });
  // Without the feature, no shader can choose another.
  if (!context.enabled.features.has("multiViewport")) for (const list of [pViewports, pScissors]) list.splice(1);
  const topology = draw.topology ?? "triangles";
  if (draw.depthMinusOneToOne) context.require("depthClipControl", "depth from -1 to 1");
  if (draw.primitiveRestart && !/strip|fan/.test(topology))
    context.require("primitiveTopologyListRestart", "a list's restart");
  if (draw.provokingLast) context.require("provokingVertexLast", "flat shading from the last vertex");
  const depthRange = vulkan.pack("VkPipelineViewportDepthClipControlCreateInfoEXT", { negativeOneToOne: true });
  const provoking = vulkan.pack("VkPipelineRasterizationProvokingVertexStateCreateInfoEXT", {
    provokingVertexMode: vk.VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT,
  });
  const domainOrigin = draw.tessellationOrigin === "lower-left";
  return {
    pVertexInputState: vertexInputState(context, draw),
    pInputAssemblyState: {
      topology: TOPOLOGIES.indexOf(topology),
      primitiveRestartEnable: draw.primitiveRestart === true,
    },
    pTessellationState: {
      pNext: vulkan.pack("VkPipelineTessellationDomainOriginStateCreateInfo", { domainOrigin }),
      patchControlPoints: draw.patchVertices ?? 1,
    },
    pViewportState: {
      pNext: draw.depthMinusOneToOne ? depthRange : null,
      pViewports,
      pScissors,
    },
    pRasterizationState: {
      pNext: draw.provokingLast ? provoking : null,
      rasterizerDiscardEnable: draw.rasterizerDiscard === true,
      lineWidth: 1,
      cullMode: CULL_MODES[draw.cull ?? "none"],
      frontFace: draw.frontFace === "clockwise",
    },
  };
}

/** Each attribute gets a vertex binding of its own. */
function vertexInputState(context: Context, { attributes = [] }: Draw): Input<"VkPipelineVertexInputStateCreateInfo"> {
  for (const [index, { location, format }] of attributes.entries()) {
    if (attributes.findIndex((other) => other.location === location) !== index)
      throw badInput(`attribute ${location} is given twice`);
    if (!(context.formatFeatures(format).bufferFeatures & vk.VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
      throw context.lacks(`${format} for vertices`);
  }
  return {
    pVertexBindingDescriptions: attributes.map(({ stride, perInstance }, binding) => ({
      binding,
      stride,
      inputRate: perInstance,
    })),
    pVertexAttributeDescriptions: attributes.map(({ location, format }, binding) => ({
      location,
      binding,
      format: formatInfo(format).value,
    })),
  };
}

/** From the fragment shader to the targets. */
function outputState({ vulkan }: Context, draw: Draw, { samples }: Framebuffer): Input<"VkGraphicsPipelineCreateInfo"> {
  const formatOf = ({ image }: RenderTarget): number => (image as VulkanImage).format;
  const hasDepth = draw.depth !== undefined;
  return {
    pNext: vulkan.pack("VkPipelineRenderingCreateInfo", {
      pColorAttachmentFormats: draw.colors.map(formatOf),
      depthAttachmentFormat: draw.depth && formatOf(draw.depth),
    }),
    pMultisampleState: { rasterizationSamples: samples, alphaToCoverageEnable: draw.alphaToCoverage === true },
    pDepthStencilState: {
      depthTestEnable: hasDepth,
      depthWriteEnable: hasDepth,
      depthCompareOp: COMPARES.indexOf(draw.depthCompare ?? "less"),
    },
    pColorBlendState: {
      pAttachments: draw.colors.map(blendState),
      blendConstants: draw.blendConstants && [...draw.blendConstants],
    },
  };
}

function blendState({ blend, writeMask = "rgba" }: RenderTarget): Input<"VkPipelineColorBlendAttachmentState"> {
  const colorWriteMask = [...writeMask].reduce((bits, channel) => bits | (1 << "rgba".indexOf(channel)), 0);
  if (!blend) return { colorWriteMask };
  const numbered = ([source, target, operation = "add"]: BlendEquation): number[] => [
    BLEND_FACTORS.indexOf(source),
    BLEND_FACTORS.indexOf(target),
    BLEND_OPERATIONS.indexOf(operation),
  ];
  const [srcColorBlendFactor, dstColorBlendFactor, colorBlendOp] = numbered(blend.color);
  const [srcAlphaBlendFactor, dstAlphaBlendFactor, alphaBlendOp] = numbered(blend.alpha ?? blend.color);
  const color = { srcColorBlendFactor, dstColorBlendFactor, colorBlendOp };
  return { blendEnable: true, ...color, srcAlphaBlendFactor, dstAlphaBlendFactor, alphaBlendOp, colorWriteMask };
}

function attachment(
  scope: Scope,
  { image, clear, layer }: RenderTarget,
  use: "colour targets" | "depth targets",
): Input<"VkRenderingAttachmentInfo"> {
  const { format, dimension } = image.description;
  const values = clear?.slice(0, 4);
  // A depth lies where a colour's red does.
  const color = /_[US]INT/.test(format) ? { uint32: values } : { float32: values };
  const view = {
    dimension: dimension.startsWith("cube") ? ("2d-array" as const) : dimension,
    levels: 1,
    ...(layer !== undefined && { baseLayer: layer, layers: 1 }),
  };
  return {
    imageView: (image as VulkanImage).view(scope, use, view),
    imageLayout: LAYOUT,
    loadOp: clear ? vk.VK_ATTACHMENT_LOAD_OP_CLEAR : vk.VK_ATTACHMENT_LOAD_OP_LOAD,
    clearValue: { color },
  };
}

function recordDraw({ vulkan }: Context, commands: Handle, draw: Draw): void {
  const { attributes = [], indices, count, firstVertex = 0, instances = 1, firstInstance = 0 } = draw;
  for (const [binding, { buffer, offset }] of attributes.entries()) {
    vulkan.call("vkCmdBindVertexBuffers", commands, binding, 1, [(buffer as VulkanBuffer).handle], [offset]);
  }
  if (!indices) {
    vulkan.call("vkCmdDraw", commands, count, instances, firstVertex, firstInstance);
    return;
  }
  const type = indices.bits === 16 ? vk.VK_INDEX_TYPE_UINT16 : vk.VK_INDEX_TYPE_UINT32;
  vulkan.call("vkCmdBindIndexBuffer", commands, (indices.buffer as VulkanBuffer).handle, 0, type);
  vulkan.call("vkCmdDrawIndexed", commands, count, instances, 0, firstVertex, firstInstance);
}
