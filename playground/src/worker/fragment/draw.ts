import type { WgslResult } from "../../../../src/api/compile-wgsl.js";
import type { Outcome } from "../../protocol.js";
import { profileOf } from "../../webgpu/device.js";
import { NotingDevice } from "../../webgpu/noting-device.js";
import { play } from "../../webgpu/play.js";
import type { Input } from "../input.js";
import { coveringTriangle, PICTURE_SIZE } from "../stand-ins.js";

/** Draws a fragment shader over the square. One that reads nothing needs no scene, and so no interpreter. */
export async function draw(gpu: GPUDevice, input: Input, fragment: WgslResult): Promise<Outcome> {
  const scene =
    fragment.bindings.length > 0 ? await (await import("./scene.js")).Scene.of(gpu, input, fragment) : undefined;
  const memory = new NotingDevice(profileOf(gpu));
  const image = memory.createImage({
    dimension: "2d",
    format: "R8G8B8A8_UNORM",
    size: [PICTURE_SIZE, PICTURE_SIZE, 1],
  });
  const work = { bindings: [], ...scene?.resources(memory), count: 3, colors: [{ image }] };
  await play(gpu, work, [coveringTriangle(fragment.varyings), fragment]);
  const standIns = scene ? " Until you set them, constants are 0.5, and textures a checkerboard." : "";
  return {
    kind: "picture",
    size: PICTURE_SIZE,
    pixels: image.read(),
    note: `Each input is (u, v, 0.5, 1) across the square.${standIns}`,
    constants: scene?.words ?? [],
    textures: scene?.textures ?? [],
  };
}
