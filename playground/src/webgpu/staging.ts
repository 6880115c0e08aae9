/** The GPU's copies of buffers and images for one run, and the way back for those that are written. */

import { formatInfo, isDepthFormat, layerCount, levelsOf } from "../../../src/jobs/image-layout.js";
import type { BufferRange, DeviceBuffer, DeviceImage } from "../../../src/runtime/device.js";
import { alignUp } from "../../../src/support/bytes.js";
import { unsupported } from "../../../src/support/errors.js";
import { notInWebGpu, textureFormat } from "./formats.js";

/** WebGPU's alignment for the rows of a texture that is copied to a buffer. */
const ROW_ALIGNMENT = 256;

/** A uniform block may be declared larger than the range that it is given. */
const UNIFORM_BYTES = 1 << 16;

interface WrittenRange {
  buffer: DeviceBuffer;
  offset: number;
  before: Uint8Array;
}

export class Staging {
  readonly encoder: GPUCommandEncoder;
  private readonly owned: (GPUBuffer | GPUTexture)[] = [];
  private readonly textures = new Map<DeviceImage, GPUTexture>();
  private readonly writtenRanges = new Map<GPUBuffer, WrittenRange>();
  private readonly writtenImages = new Set<DeviceImage>();
  private readonly downloads: { from: GPUBuffer; store: (bytes: Uint8Array) => void }[] = [];

  constructor(readonly gpu: GPUDevice) {
    this.encoder = gpu.createCommandEncoder();
  }

  /** Each range gets a buffer of its own, since WebGPU forbids binding one buffer for both reading and writing. */
  buffer(
    { buffer, offset = 0, size = buffer.size - offset }: BufferRange,
    usage: number,
    isWritten = false,
  ): GPUBuffer {
    const before = buffer.read().subarray(offset, offset + size);
    const padded = usage === GPUBufferUsage.UNIFORM ? UNIFORM_BYTES : Math.max(alignUp(size, 4), 4);
    const copy = this.own(
      this.gpu.createBuffer({ size: padded, usage: usage | GPUBufferUsage.COPY_SRC, mappedAtCreation: true }),
    );
    new Uint8Array(copy.getMappedRange()).set(before.subarray(0, padded));
    copy.unmap();
    if (isWritten) this.writtenRanges.set(copy, { buffer, offset, before });
    return copy;
  }

  texture(image: DeviceImage, usage: number, isWritten = false, view: GPUTextureViewDimension = "2d"): GPUTexture {
    if (isWritten) this.writtenImages.add(image);
    const texture = this.textures.get(image) ?? this.upload(image, usage, view);
    this.textures.set(image, texture);
    return texture;
  }

  submit(): void {
    for (const [copy, range] of this.writtenRanges) {
      const from = this.download(copy.size, (after) => storeChanges(range, after));
      this.encoder.copyBufferToBuffer(copy, 0, from, 0, copy.size);
    }
    for (const image of this.writtenImages) this.downloadImage(image);
    this.gpu.queue.submit([this.encoder.finish()]);
  }

  async readBack(): Promise<void> {
    for (const { from, store } of this.downloads) {
      await from.mapAsync(GPUMapMode.READ);
      store(new Uint8Array(from.getMappedRange()));
    }
  }

  destroy(): void {
    for (const each of this.owned) each.destroy();
  }

  private own<Owned extends GPUBuffer | GPUTexture>(owned: Owned): Owned {
    this.owned.push(owned);
    return owned;
  }

  private download(size: number, store: (bytes: Uint8Array) => void): GPUBuffer {
    const from = this.own(this.gpu.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST }));
    this.downloads.push({ from, store });
    return from;
  }

  private upload(image: DeviceImage, usage: number, view: GPUTextureViewDimension): GPUTexture {
    const { description } = image;
    const { format, size, levels, samples = 1 } = description;
    if (samples > 1) throw notInWebGpu("way to fill a multisampled image");
    if (view === "1d" && (levels ?? 1) > 1) throw notInWebGpu("1D textures with several levels");
    const texture = this.gpu.createTexture({
      dimension: view === "3d" || view === "1d" ? view : "2d",
      size: [size[0], size[1], size[2] * layerCount(description)],
      format: textureFormat(format),
      mipLevelCount: levels,
      usage: usage | GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST,
    });
    const texels = image.read();
    if (texels.every((byte) => byte === 0)) return this.own(texture);
    if (isDepthFormat(format) && format !== "D16_UNORM") throw notInWebGpu(`way to fill an image of format ${format}`);
    for (const [mipLevel, { size, offset }] of levelsOf(description).entries()) {
      const layout = { offset, bytesPerRow: size[0] * formatInfo(format).blockBytes, rowsPerImage: size[1] };
      this.gpu.queue.writeTexture({ texture, mipLevel }, texels as BufferSource, layout, [
        size[0],
        size[1],
        size[2] * layerCount(description),
      ]);
    }
    return this.own(texture);
  }

  private downloadImage(image: DeviceImage): void {
    const { description } = image;
    const texels = image.read();
    for (const [mipLevel, { size, offset, bytes }] of levelsOf(description).entries()) {
      const packedRow = size[0] * formatInfo(description.format).blockBytes;
      const bytesPerRow = alignUp(packedRow, ROW_ALIGNMENT);
      const rows = bytes / packedRow;
      const buffer = this.download(rows * bytesPerRow, (padded) => {
        for (let row = 0; row < rows; row++) {
          texels.set(padded.subarray(row * bytesPerRow, row * bytesPerRow + packedRow), offset + row * packedRow);
        }
        image.write(texels);
      });
      const source = { texture: this.textures.get(image)!, mipLevel };
      this.encoder.copyTextureToBuffer(source, { buffer, bytesPerRow, rowsPerImage: size[1] }, [
        size[0],
        size[1],
        rows / size[1],
      ]);
    }
  }
}

/** Ranges may overlap, so only the bytes that changed go back. */
function storeChanges({ buffer, offset, before }: WrittenRange, after: Uint8Array): void {
  const merged = buffer.read().subarray(offset, offset + before.length);
  for (let at = 0; at < before.length; at++) {
    if (after[at] === before[at]) continue;
    if (merged[at] !== before[at])
      throw unsupported("the shader writes one address through two bindings, which WebGPU forbids");
    merged[at] = after[at]!;
  }
  buffer.write(merged, offset);
}
