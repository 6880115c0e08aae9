/** Renders the scene on lavapipe, natively and lowered, and writes the two pictures side by side. */
import { writeFileSync } from "node:fs";
import { Command } from "commander";
import { PNG } from "pngjs";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import { useLavapipe } from "../../tools/corpus/lavapipe.js";
import { render } from "./scene.js";

const { out, ...view } = new Command("render.ts")
  .option("--out <file>", "the picture: native on the left, lowered on the right", "path-tracer.png")
  .option("--width <pixels>", "of each half", Number, 384)
  .option("--height <pixels>", "of each half", Number, 240)
  .option("--samples <n>", "paths for each pixel", Number, 16)
  .parse()
  .opts<{ out: string; width: number; height: number; samples: number }>();

useLavapipe();
const device = openVulkan();
const [native, lowered] = [render(device, "native", view), render(device, "lowered", view)];
device.destroy();

const picture = new PNG({ width: 2 * view.width, height: view.height });
const rowBytes = 4 * view.width;
for (let row = 0; row < 2 * view.height; row++) {
  const start = (row >> 1) * rowBytes;
  picture.data.set((row % 2 === 0 ? native : lowered).subarray(start, start + rowBytes), row * rowBytes);
}
writeFileSync(out, PNG.sync.write(picture, { colorType: 2 }));
const different = native.filter((byte, index) => byte !== lowered[index]).length;
console.log(`${different} of ${native.length} bytes differ. The picture is in ${out}.`);
process.exitCode = different === 0 ? 0 : 1;
