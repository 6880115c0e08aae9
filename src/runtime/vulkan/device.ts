import type { Size3 } from "../../guests/state.js";
import type { HostProfile } from "../../host/options.js";
import type { ImageDescription } from "../../jobs/descriptions.js";
import type { Device, Dispatch, Draw, Prepared } from "../device.js";
import { VulkanBuffer } from "./buffer.js";
import { Context } from "./context.js";
import { prepareDispatch } from "./dispatch.js";
import { prepareDraw } from "./draw.js";
import { VulkanImage } from "./image.js";
import { readProfile } from "./profile.js";

/** Opens the Vulkan device whose name contains `name`, or the best one, with every feature that it offers. */
export function openVulkan(name?: string): VulkanDevice {
  return new VulkanDevice(new Context(name));
}

export class VulkanDevice implements Device {
  private knownProfile: HostProfile | undefined;

  constructor(readonly context: Context) {}

  get name(): string {
    return this.context.adapter.properties.deviceName;
  }

  get profile(): HostProfile {
    this.knownProfile ??= readProfile(this.context.adapter, this);
    return this.knownProfile;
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
    this.context.destroy();
  }
}
