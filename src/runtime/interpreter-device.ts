/** The interpreter as a `Device`: it runs the lowered IR of compute shaders, at any subgroup size, with no driver. */

import { floatControlFeatures } from "../host/float-controls.js";
import { type HostProfile, VULKAN_HOST } from "../host/options.js";
import { prepareInterpreter } from "../interpreter/index.js";
import { AddressSpace } from "../interpreter/memory.js";
import type { Resource } from "../interpreter/variables.js";
import type { ImageDescription } from "../jobs/descriptions.js";
import { checkImage, formatInfo, imageBytes } from "../jobs/image-layout.js";
import { badUsage, unsupported } from "../support/errors.js";
import {
  type BufferRange,
  type Descriptor,
  type Device,
  type DeviceBuffer,
  type DeviceImage,
  type Dispatch,
  type Prepared,
  pastTimeLimit,
  SOFTWARE_SHARED_BYTES,
} from "./device.js";
import { PackedTexture } from "./interpreter-image.js";

export interface InterpreterSettings {
  /** A power of two up to 64, which is the default. */
  subgroupSize?: number;
  /** Runs the subgroups of a workgroup from last to first. */
  reversed?: boolean;
  /** The seed of a schedule in which the invocations of a subgroup do not keep step. */
  apart?: number;
}

export function openInterpreter({ subgroupSize = 64, reversed = false, apart }: InterpreterSettings = {}): Device {
  const addresses = new AddressSpace();
  const features = {
    ...VULKAN_HOST.profile.features,
    shaderMaximalReconvergence: true,
    shaderIntegerDotProduct: true,
    flushesDenormals: false,
    ...floatControlFeatures((name) => !name.includes("RTZ")),
  };
  const profile: HostProfile = {
    ...VULKAN_HOST.profile,
    subgroupSize,
    features,
    denormBehaviorIndependence: "all",
    sharedBytes: SOFTWARE_SHARED_BYTES,
    limits: {},
  };

  const prepareDispatch = ({ shader, groups, bindings, pushConstants }: Dispatch): Prepared => {
    if (shader.module === undefined) throw badUsage("the interpreter runs IR, and this shader comes with none");
    const start = performance.now();
    const dispatch = prepareInterpreter(shader.module, {
      subgroupSize: shader.subgroupSize ?? subgroupSize,
      entry: shader.entry,
      specialization: shader.specialization,
      bindings: bindings.map((binding) => ({ ...binding, resources: binding.descriptors.map(resourceOf) })),
      groups,
      pushConstants,
      addresses,
      reversed,
      apart,
    });
    return { creationMs: performance.now() - start, run: (limitMs) => timed(dispatch, limitMs), destroy() {} };
  };

  return {
    name: `interpreter, ${subgroupSize} lanes`,
    profile,
    createBuffer: (contents) => new InterpreterBuffer(new Uint8Array(contents as Uint8Array), addresses),
    createImage: (description, texels) => new InterpreterImage(description, texels),
    prepareDispatch,
    prepareDraw() {
      throw unsupported("the interpreter runs only compute shaders", {
        advice: "Install a Vulkan driver, such as Mesa's lavapipe, and run the job on that.",
      });
    },
    destroy() {},
  };
}

function timed(dispatch: (tick: () => void) => void, limitMs = Infinity): number {
  const start = performance.now();
  dispatch(() => {
    if (performance.now() - start > limitMs) throw pastTimeLimit(limitMs);
  });
  return performance.now() - start;
}

class Bytes {
  constructor(readonly bytes: Uint8Array) {}

  write(bytes: Uint8Array, offset = 0): void {
    this.bytes.set(bytes, offset);
  }

  read(): Uint8Array {
    return this.bytes.slice();
  }
}

class InterpreterBuffer extends Bytes implements DeviceBuffer {
  readonly size = this.bytes.length;
  readonly address: bigint;

  constructor(
    bytes: Uint8Array,
    private readonly addresses: AddressSpace,
  ) {
    super(bytes);
    this.address = addresses.map(bytes);
  }

  destroy(): void {
    this.addresses.unmap(this.address, this.bytes);
  }
}

class InterpreterImage extends Bytes implements DeviceImage {
  constructor(
    readonly description: ImageDescription,
    texels: Uint8Array | undefined,
  ) {
    checkImage(description);
    super(new Uint8Array(imageBytes(description)));
    if (texels) this.write(texels);
  }

  destroy(): void {}
}

function bytesIn({ buffer, offset = 0, size = buffer.size - offset }: BufferRange): Uint8Array {
  return (buffer as InterpreterBuffer).bytes.subarray(offset, offset + size);
}

export function resourceOf(descriptor: Descriptor): Resource {
  switch (descriptor.kind) {
    case "storage-buffer":
    case "uniform-buffer":
      return bytesIn(descriptor);
    case "uniform-texel-buffer":
    case "storage-texel-buffer": {
      const { format } = descriptor;
      const bytes = bytesIn(descriptor);
      const count = Math.floor(bytes.length / formatInfo(format).blockBytes);
      const row: ImageDescription = { dimension: "1d", format, size: [count, 1, 1], levels: Math.min(count, 1) };
      return { texture: new PackedTexture(row, bytes) };
    }
    case "sampler":
      return { sampler: descriptor.sampler };
    case "acceleration-structure":
      throw unsupported("the interpreter cannot trace rays", { advice: "Run the shader on Vulkan." });
    default: {
      const { description, bytes } = descriptor.image as InterpreterImage;
      const view = descriptor.kind === "storage-image" ? { ...descriptor.view, swizzle: "rgba" } : descriptor.view;
      const texture = new PackedTexture({ ...description, format: view?.format ?? description.format }, bytes, view);
      return descriptor.kind === "combined-image-sampler" ? { texture, sampler: descriptor.sampler } : { texture };
    }
  }
}
