import { alignUp } from "../../../../src/support/bytes.js";
import { badInput, pastLimit } from "../../../../src/support/errors.js";
import type { Picture } from "../stand-ins.js";

/** By way of the GPU: a canvas would lose the colour of texels whose alpha is low, where games keep data. */
export async function decodePicture(gpu: GPUDevice, file: Blob): Promise<Picture> {
  const source = await createImageBitmap(file, { premultiplyAlpha: "none", colorSpaceConversion: "none" }).catch(() => {
    throw badInput("this browser cannot read the file as a picture", { advice: "Give a PNG, a JPEG or a WebP." });
  });
  const { width, height } = source;
  const most = gpu.limits.maxTextureDimension2D;
  const bytesPerRow = alignUp(4 * width, 256);
  if (Math.max(width, height) > most) throw pastLimit(`a picture may have ${most} pixels on a side`);
  const usage = GPUTextureUsage.COPY_DST | GPUTextureUsage.COPY_SRC | GPUTextureUsage.RENDER_ATTACHMENT;
  const texture = gpu.createTexture({ size: [width, height], format: "rgba8unorm", usage });
  const buffer = gpu.createBuffer({
    size: bytesPerRow * height,
    usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
  });
  gpu.queue.copyExternalImageToTexture({ source }, { texture }, [width, height]);
  const encoder = gpu.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
  gpu.queue.submit([encoder.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  const [padded, texels] = [new Uint8Array(buffer.getMappedRange()), new Uint8Array(4 * width * height)];
  for (let y = 0; y < height; y++)
    texels.set(padded.subarray(y * bytesPerRow, y * bytesPerRow + 4 * width), 4 * width * y);
  for (const made of [texture, buffer]) made.destroy();
  return { width, height, texels };
}
