/** gamescope's compute shaders, judged by the image that their source writes on lavapipe. */
import type { JobImage } from "../../../src/jobs/job.js";
import { bytesOf } from "../../corpus/bytes.js";
import { GAMESCOPE_NAMES, gamescopeLaunch } from "../../corpus/gamescope.js";
import type { Picture } from "../../corpus/scenes/scene.js";
import type { GuestCompiler } from "../compilers.js";
import type { Corpus, Runner } from "../matrix.js";
import { requireDrawn, requireSamePicture } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { bindingsOf, originalJob, spirvDispatchJob } from "../run/original.js";
import { dispatchJob } from "../run/recompiled.js";

function pictureIn({ size: [width, height] }: JobImage, texels: Uint8Array): Picture {
  return { width, height, pixels: Float32Array.from(texels, (byte) => byte / 255) };
}

export const GAMESCOPE: Corpus<GuestCompiler> = {
  cases: () => GAMESCOPE_NAMES,
  open(name) {
    const { spirv, inputs, target } = gamescopeLaunch(name);
    const bindings = bindingsOf([spirv], { ...inputs, buffer: ({ binding }) => bytesOf(inputs.buffers[binding]!) });
    const [written] = bindings.flatMap(({ descriptors: [first] }) =>
      "storageImage" in first! ? first.storageImage : [],
    );
    const source = { ...spirvDispatchJob(spirv, inputs).job, bindings };
    const wanted = runOnce(originalJob(lavapipe(), source, (contents) => pictureIn(written!, contents(written!))));
    requireDrawn(wanted, pictureIn(written!, target.texels));
    return ({ bind }) => {
      const job = dispatchJob(bind(spirv, inputs));
      const image = job.images!.find(({ bytes }) => bytes === target.texels)!;
      const judge = async (run: Runner): Promise<void> =>
        requireSamePicture(pictureIn(image, (await run(job))(image)), wanted);
      return [{ name, job, judge }];
    };
  },
};
