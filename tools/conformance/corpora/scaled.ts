/** Guest shaders that draw at a larger scale than they were built for, judged by a shader that was written for it. */
import type { Job } from "../../../src/jobs/job.js";
import { SCALED_PASSES, scaledScene } from "../../corpus/scenes/scaled.js";
import { targetImage } from "../../corpus/scenes/scene.js";
import type { SpirvCompiler } from "../compilers.js";
import { Mismatch } from "../harness/suite.js";
import type { Corpus, Runner } from "../matrix.js";
import { pictureOf } from "../run/launch.js";
import { drawOriginal, spirvDrawJob } from "../run/original.js";

const SIDE = 32;
/** Far below a step of the images. */
const ROUNDING = 1e-5;

export const SCALED_SCENES: Corpus<SpirvCompiler> = {
  cases: () => SCALED_PASSES,
  open: (name) => (compiler) => {
    const guest = compiler.draw(scaledScene(name, SIDE));
    return [1, 2, 3].map((scale) => {
      const native = scaledScene(name, SIDE, scale);
      const [frame] = spirvDrawJob(native).bindings![0]!.descriptors;
      const job: Job = {
        ...guest,
        images: guest.images?.map((image) =>
          image.size[0] === SIDE && "image" in frame! ? { ...image, ...frame.image, scale } : image,
        ),
        draw: { ...guest.draw!, targets: [{ ...targetImage(native.target), scale }] },
      };
      const judge = async (run: Runner): Promise<void> => {
        const [{ pixels }, wanted] = [pictureOf(job, await run(job)), drawOriginal(native)];
        const at = wanted.pixels.findIndex((value, index) => !(Math.abs(value - pixels[index]!) <= ROUNDING));
        if (at >= 0)
          throw new Mismatch("the picture differs", `pixel ${at >> 2}: ${pixels[at]}, not ${wanted.pixels[at]}`);
      };
      return { name, group: `scale ${scale}`, job, judge };
    });
  },
};
