import type { Size3 } from "../../guests/state.js";
import { INDISPENSABLE_FEATURES } from "../../host/features.js";
import type { HostProfile } from "../../host/options.js";
import type { Needs } from "../../host/reflection.js";
import type { ImageDescription } from "../../jobs/descriptions.js";
import { type Device, type Dispatch, type Draw, type Prepared, SOFTWARE_SHARED_BYTES } from "../device.js";
import { chooseAdapter, everything } from "./adapter.js";
import { Vulkan } from "./binding.js";
import { VulkanBuffer } from "./buffer.js";
import { Context } from "./context.js";
import { prepareDispatch } from "./dispatch.js";
import { prepareDraw } from "./draw.js";
import { VulkanImage } from "./image.js";
import { isLavapipe, readProfile } from "./profile.js";

/** Features for the state of pipelines, samplers and images. They allow a shader nothing, so a fitted device has them. */
const STATE_FEATURES = [
  "dynamicRendering",
  "depthClipControl",
  "independentBlend",
  "primitiveTopologyListRestart",
  "provokingVertexLast",
  "samplerAnisotropy",
  "samplerFilterMinmax",
  "samplerMirrorClampToEdge",
  "textureCompressionBC",
];
const STATE_EXTENSIONS = [
  "VK_EXT_depth_clip_control",
  "VK_EXT_primitive_topology_list_restart",
  "VK_EXT_provoking_vertex",
];

const MOST_FITTED_DEVICES = 16;

/**
 * Opens the Vulkan device whose name contains `name`, or the best one, with every feature that it offers.
 * With `validate`, any message of Khronos's layer throws, and jobs get devices with just what they need.
 */
export function openVulkan(name?: string, validate = process.env.WAVELIFT_VALIDATE === "1"): VulkanDevice {
  const vulkan = Vulkan.open(validate);
  try {
    const adapter = chooseAdapter(vulkan, name);
    return new VulkanDevice(new Context(vulkan, adapter, everything(adapter)));
  } catch (error) {
    vulkan.destroy();
    throw error;
  }
}

export class VulkanDevice implements Device {
  private measured: HostProfile | undefined;
  /** By what they have enabled, the one used longest ago first. */
  private readonly fitted = new Map<string, VulkanDevice>();

  constructor(
    readonly context: Context,
    private readonly parent?: VulkanDevice,
  ) {}

  get name(): string {
    return this.context.adapter.properties.deviceName;
  }

  /** What the device says and does. */
  get ownProfile(): HostProfile {
    this.measured ??= this.parent?.ownProfile ?? readProfile(this.context, this);
    return this.measured;
  }

  get profile(): HostProfile {
    const { adapter, vulkan } = this.context;
    const profile = process.env.WAVELIFT_FEATURES === "none" ? withoutOptions(this.ownProfile) : this.ownProfile;
    // lavapipe reports 32 KiB, which is half of what guests may use, but allocates whatever a shader declares.
    return isLavapipe(adapter) && !vulkan.validation ? { ...profile, sharedBytes: SOFTWARE_SHARED_BYTES } : profile;
  }

  fittedTo({ features, deviceExtensions = [] }: Needs): VulkanDevice {
    const { context, fitted } = this;
    const { vulkan, adapter } = context;
    const missing = [...features, ...deviceExtensions].find(
      (name) => !adapter.features.has(name) && !adapter.extensions.has(name),
    );
    if (missing !== undefined) throw context.lacks(`${missing}, which the shader needs`);
    if (!vulkan.validation) return this;
    const key = [...features, ...deviceExtensions].sort().join();
    const enabled = {
      features: new Set([...features, ...STATE_FEATURES.filter((name) => adapter.features.has(name))]),
      extensions: new Set([...deviceExtensions, ...STATE_EXTENSIONS.filter((name) => adapter.extensions.has(name))]),
    };
    const device = fitted.get(key) ?? new VulkanDevice(new Context(vulkan, adapter, enabled), this);
    fitted.delete(key);
    for (const [otherKey, other] of fitted) {
      if (fitted.size >= MOST_FITTED_DEVICES && other.context.isUnused && fitted.delete(otherKey)) other.destroy();
    }
    fitted.set(key, device);
    return device;
  }

  get maxGroups(): Size3 {
    const [x, y, z] = this.context.adapter.properties.limits.maxComputeWorkGroupCount;
    return [x!, y!, z!];
  }

  createBuffer(contents: Uint8Array | number): VulkanBuffer {
    return this.context.build((scope) => {
      const buffer = new VulkanBuffer(scope, typeof contents === "number" ? contents : contents.length);
      if (typeof contents !== "number") buffer.write(contents);
      return buffer;
    });
  }

  createImage(description: ImageDescription, texels?: Uint8Array): VulkanImage {
    return this.context.build((scope) => {
      const image = new VulkanImage(scope, description);
      if (texels) image.write(texels);
      return image;
    });
  }

  prepareDispatch(dispatch: Dispatch): Prepared {
    return this.context.build((scope) => prepareDispatch(scope, dispatch));
  }

  prepareDraw(draw: Draw): Prepared {
    return this.context.build((scope) => prepareDraw(scope, draw));
  }

  destroy(): void {
    for (const device of this.fitted.values()) device.destroy();
    this.context.destroy();
    if (this.parent === undefined) this.context.vulkan.destroy();
  }
}

/** Every feature off for which there is other code. To turn off the rest would change no output, and only refuse more. */
function withoutOptions(profile: HostProfile): HostProfile {
  const kept: readonly string[] = [...INDISPENSABLE_FEATURES, "descriptorIndexing", "lockStepSubgroups"];
  const features = Object.entries(profile.features).map(([name, has]) => [name, has && kept.includes(name)]);
  return { ...profile, features: Object.fromEntries(features) };
}
