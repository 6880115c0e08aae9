/** Stands in for AMD's drivers when a job runs. */
import { GuestMemory, type Region } from "../../../formats/memory.js";
import type { LaunchedShader, Launcher } from "../../launcher.js";
import { DEFAULT_CODE_ADDRESS } from "../containers/code-object.js";
import type { AmdState } from "../state.js";
import { DescribedImages } from "./images.js";
import { KernelLaunch, parametersOf } from "./kernel.js";

export const LAUNCHER: Launcher<AmdState> = {
  launch(job, shaders) {
    const { entry } = shaders[0]!;
    const kernel = entry.state.kernel && new KernelLaunch(entry.state.kernel, entry, job);
    const regions = kernel?.regions ?? [];
    const given = new GuestMemory([...(job.memory ?? []), ...regions]);
    const images = new DescribedImages(job, kernel?.images);
    return {
      regions: [...regions, ...shaders.flatMap((shader) => placeCode(shader, given))],
      buffers: kernel?.buffers,
      images: ({ resource, elements }, memory) =>
        elements.map(({ decoded }) => decoded && images.find(decoded, resource, memory)),
      samplers: ({ elements }) => elements.map(({ decoded }) => decoded),
    };
  },
  parameters: ({ state }) => state.kernel && parametersOf(state.kernel),
};

/** Code reaches its own constants through pointers, so it lies in guest memory, each stage 4 GiB from the last. */
function placeCode({ code, entry, index }: LaunchedShader<AmdState>, given: GuestMemory): Region[] {
  entry.state.codeAddress ??= DEFAULT_CODE_ADDRESS + index * 2 ** 32;
  const address = entry.state.codeAddress;
  return given.regionAt(address) ? [] : [{ address, bytes: code }];
}
