/** A `Device` that keeps its memory on the CPU, and only notes down the work that it is given. */
import type { HostProfile } from "../../../src/host/options.js";
import type { ImageDescription } from "../../../src/jobs/descriptions.js";
import { imageBytes } from "../../../src/jobs/image-layout.js";
import type { Device, DeviceBuffer, DeviceImage, Dispatch, Draw, Prepared } from "../../../src/runtime/device.js";

export function cpuBuffer(bytes: Uint8Array): DeviceBuffer {
  return {
    size: bytes.length,
    address: 0n,
    write: (data, offset) => bytes.set(data, offset),
    read: () => bytes.slice(),
    destroy() {},
  };
}

export class NotingDevice implements Device {
  readonly name = "WebGPU";
  readonly works: (Dispatch | Draw)[] = [];

  constructor(readonly profile: HostProfile) {}

  createBuffer(contents: Uint8Array | number): DeviceBuffer {
    return cpuBuffer(typeof contents === "number" ? new Uint8Array(contents) : new Uint8Array(contents));
  }

  createImage(description: ImageDescription, texels?: Uint8Array): DeviceImage {
    const bytes = new Uint8Array(imageBytes(description));
    if (texels !== undefined) bytes.set(texels);
    return { ...cpuBuffer(bytes), description };
  }

  prepareDispatch(dispatch: Dispatch): Prepared {
    return this.note(dispatch);
  }

  prepareDraw(draw: Draw): Prepared {
    return this.note(draw);
  }

  destroy(): void {}

  private note(work: Dispatch | Draw): Prepared {
    this.works.push(work);
    return { creationMs: 0, run: () => 0, destroy() {} };
  }
}
