/** Draws docs/side-by-side.png: a few shaders as their original SPIR-V in the top row, and recompiled below. */
import { writeFileSync } from "node:fs";
import { PNG } from "pngjs";
import { lavapipe } from "../conformance/run/devices.js";
import { runOnce } from "../conformance/run/launch.js";
import { drawOriginal } from "../conformance/run/original.js";
import { recompiledDraw } from "../conformance/run/recompiled.js";
import { acoDrawJob } from "../corpus/aco/draw.js";
import { sceneNamed } from "../corpus/scenes/catalogue.js";
import { type Picture, type Scene, toByte } from "../corpus/scenes/scene.js";

const SCENES = ["cube", "Swirl", "InvertedPageCurl", "hexagonalize", "kaleidoscope"];
const [WIDTH, HEIGHT, GAP] = [192, 144, 6];

const ROWS: readonly ((scene: Scene) => Picture)[] = [
  drawOriginal,
  (scene) => runOnce(recompiledDraw(lavapipe(), acoDrawJob(scene, { ngg: true }))),
];

const sheet = new PNG({ width: SCENES.length * (WIDTH + GAP) - GAP, height: ROWS.length * (HEIGHT + GAP) - GAP });

/** Opaque, and with the picture's first row at the bottom. */
function paste({ pixels }: Picture, left: number, top: number): void {
  for (let index = 0; index < WIDTH * HEIGHT; index++) {
    const [x, y] = [left + (index % WIDTH), top + HEIGHT - 1 - Math.floor(index / WIDTH)];
    sheet.data.set([...pixels.subarray(4 * index, 4 * index + 3), 1].map(toByte), 4 * (y * sheet.width + x));
  }
}

for (const [column, name] of SCENES.entries()) {
  const scene = sceneNamed(`gl-transitions/${name}`, WIDTH, HEIGHT);
  for (const [row, draw] of ROWS.entries()) paste(draw(scene), column * (WIDTH + GAP), row * (HEIGHT + GAP));
}
writeFileSync(new URL("../../docs/side-by-side.png", import.meta.url), PNG.sync.write(sheet));
