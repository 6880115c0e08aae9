/** Vulkan's names for formats and sampler state, as WebGPU has them. */

import type { SamplerDescription } from "../../../src/jobs/descriptions.js";
import { unsupported } from "../../../src/support/errors.js";

const NUMBER_KINDS: Readonly<Record<string, string>> = {
  UNORM: "unorm",
  SNORM: "snorm",
  UINT: "uint",
  SINT: "sint",
  SFLOAT: "float",
  SRGB: "unorm-srgb",
};

export function notInWebGpu(what: string): Error {
  return unsupported(`WebGPU has no ${what}`, { advice: "Run the job with the wavelift command." });
}

/** A format whose channels all have one width. */
function parse(format: string): { channels: string; bits: string; kind: string } {
  const [, fields = "", bits = "", kind = ""] = /^([RGBAD](8|16|32)(?:[RGBA]\2)*)_([A-Z]+)$/.exec(format) ?? [];
  if (!(kind in NUMBER_KINDS)) throw notInWebGpu(`counterpart of the format ${format} that the playground knows`);
  return { channels: fields.replace(/\d/g, "").toLowerCase(), bits, kind: NUMBER_KINDS[kind]! };
}

export function textureFormat(format: string): GPUTextureFormat {
  const { channels, bits, kind } = parse(format);
  if (channels.length === 3) throw notInWebGpu(`textures of the format ${format}`);
  return `${channels === "d" ? "depth" : channels}${bits}${kind}` as GPUTextureFormat;
}

export function vertexFormat(format: string): GPUVertexFormat {
  const { channels, bits, kind } = parse(format);
  return `${kind}${bits}${channels.length > 1 ? `x${channels.length}` : ""}` as GPUVertexFormat;
}

/** From a texture's type in WGSL. */
export function viewDimension(type: string): GPUTextureViewDimension {
  return /(\dd|cube)(_array)?/.exec(type)![0].replace("_", "-") as GPUTextureViewDimension;
}

/** Without `compares`, the shader's sampler is a plain one, whatever the description allows. */
export function samplerDescriptor(sampler: SamplerDescription, compares: boolean): GPUSamplerDescriptor {
  if (sampler.unnormalized || sampler.lodBias)
    throw notInWebGpu("samplers with a bias or with unnormalized coordinates");
  const [addressModeU, addressModeV, addressModeW] = (sampler.wrap ?? []).map((wrap): GPUAddressMode => {
    if (wrap === "clamp-to-border" || wrap === "mirror-clamp-to-edge") throw notInWebGpu(`address mode ${wrap}`);
    return wrap === "mirrored-repeat" ? "mirror-repeat" : wrap;
  });
  return {
    addressModeU,
    addressModeV,
    addressModeW,
    magFilter: sampler.magFilter,
    minFilter: sampler.minFilter,
    mipmapFilter: sampler.mipFilter,
    lodMinClamp: Math.max(sampler.minLod ?? 0, 0),
    lodMaxClamp: Math.max(sampler.maxLod ?? 32, 0),
    compare: compares ? (sampler.compare ?? "never") : undefined,
  };
}
