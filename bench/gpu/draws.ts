/** Measures the vertex and fragment shaders. */
import type { Device } from "../../src/runtime/device.js";
import { percent } from "../../tools/conformance/run/compare.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDraw } from "../../tools/conformance/run/original.js";
import { recompiledDraw } from "../../tools/conformance/run/recompiled.js";
import { agreement, type Picture } from "../../tools/corpus/scenes/scene.js";
import type { DrawCase } from "./cases.js";
import { type Form, NATIVE } from "./forms.js";
import { type Measurements, prepareContest } from "./measure.js";

/** The `count` draws whose originals take the longest on this device, each at its best, since a GPU's clock varies. */
export function heaviest(device: Device, draws: readonly DrawCase[], count: number): DrawCase[] {
  const timed = draws.map((draw) => {
    const launch = originalDraw(device, draw.original);
    const milliseconds = Math.min(...Array.from({ length: 15 }, () => launch.run()));
    launch.destroy();
    return { draw, milliseconds };
  });
  return timed
    .sort((a, b) => b.milliseconds - a.milliseconds)
    .slice(0, count)
    .map(({ draw }) => draw);
}

export function measureDraw(device: Device, draw: DrawCase, forms: readonly Form[], rounds: number): Measurements {
  const built = forms.filter(({ build }) => draw.builds[build]);
  const measurements = prepareContest<Picture>({
    original: () => originalDraw(device, draw.original),
    recompiled: new Map(
      built.map(({ name, build, options }) => [name, () => recompiledDraw(device, draw.builds[build]!, options)]),
    ),
    fault: (_, found, wanted) => pictureFault(found, wanted),
  })(rounds);
  measurements[NATIVE]!.words = draw.original.shaders.reduce((sum, { code }) => sum + code.length / 4, 0);
  return measurements;
}

/** What is wrong with each guest's build of some draws. */
export function drawFaults(device: Device, draws: readonly DrawCase[]): string[] {
  return draws.flatMap(({ name, original, builds }) => {
    const wanted = runOnce(originalDraw(device, original));
    return Object.entries(builds).flatMap(([build, job]) => {
      const fault = pictureFault(runOnce(recompiledDraw(device, job)), wanted);
      return fault === undefined ? [] : [`- ${name}, ${build}: ${fault}`];
    });
  });
}

function pictureFault(found: Picture, wanted: Picture): string | undefined {
  const share = agreement(found, wanted);
  return share >= 0.99 ? undefined : `only ${percent(share)} of the pixels agree`;
}
