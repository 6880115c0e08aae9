/** The device's copies of a job's buffers and images: made once each, read back, reset and freed together. */

import type { ImageView } from "../../jobs/descriptions.js";
import { imageBytes } from "../../jobs/image-layout.js";
import { checkJobBytes, descriptionOf, type JobBuffer, type JobData, type JobImage } from "../../jobs/job.js";
import { badInput } from "../../support/errors.js";
import type { Descriptor, Destroyable, Device, DeviceBuffer, DeviceImage } from "../device.js";

export class DeviceData implements Destroyable {
  private readonly buffers = new Map<JobData, DeviceBuffer>();
  private readonly images = new Map<JobData, DeviceImage>();
  private imageTotal = 0;

  constructor(readonly device: Device) {}

  buffer(data: JobBuffer): DeviceBuffer {
    const buffer = this.buffers.get(data) ?? this.device.createBuffer(data.bytes);
    this.buffers.set(data, buffer);
    return buffer;
  }

  /** For contents that depend on where the buffer lies. */
  bufferAt(size: number, contents: (address: bigint) => Uint8Array): DeviceBuffer {
    const buffer = this.device.createBuffer(size);
    const data = { bytes: contents(buffer.address) };
    this.buffers.set(data, buffer);
    buffer.write(data.bytes);
    return buffer;
  }

  /** `format` is another with texels of the same size. */
  image(data: JobImage, format = data.format): DeviceImage {
    const known = this.images.get(data);
    if (known) return known;
    const { dimension, size, layers, levels, samples, swizzle } = data;
    if (dimension === "buffer") throw badInput("a texel buffer is given where an image is needed");
    const description = { dimension, format, size, layers, levels, samples, swizzle };
    this.imageTotal += imageBytes(description) * (samples ?? 1);
    checkJobBytes(this.imageTotal);
    const image = this.device.createImage(description, data.bytes);
    this.images.set(data, image);
    return image;
  }

  /** An image's descriptor, or a texel buffer's where the image is one. */
  imageDescriptor(data: JobImage, storage: boolean, view?: ImageView): Descriptor {
    if (data.dimension !== "buffer")
      return { kind: storage ? "storage-image" : "sampled-image", image: this.image(data), view };
    const format = view?.format ?? data.format;
    const buffer = this.buffers.get(data) ?? this.device.createBuffer(data.bytes ?? imageBytes(descriptionOf(data)));
    this.buffers.set(data, buffer);
    return { kind: storage ? "storage-texel-buffer" : "uniform-texel-buffer", format, buffer };
  }

  /** Undefined where the device has no copy. */
  read(data: JobData): Uint8Array | undefined {
    return (this.buffers.get(data) ?? this.images.get(data))?.read();
  }

  /** Puts back what everything held at the start. */
  reset(): void {
    for (const [{ bytes }, buffer] of this.buffers) buffer.write(bytes ?? new Uint8Array(buffer.size));
    for (const [{ bytes }, image] of this.images) {
      if ((image.description.samples ?? 1) === 1) image.write(bytes ?? new Uint8Array(imageBytes(image.description)));
    }
  }

  destroy(): void {
    for (const copy of [...this.buffers.values(), ...this.images.values()]) copy.destroy();
  }
}
