/** Stands in for AMD's drivers when a job runs. */

import { GuestMemory, type Region } from "../../../formats/memory.js";
import type { ResolvedSampler } from "../../../host/resolve.js";
import { badInput } from "../../../support/errors.js";
import type { LaunchedShader, Launcher } from "../../launcher.js";
import { DEFAULT_CODE_ADDRESS } from "../containers/code-object.js";
import { embeddedRegister } from "../containers/ps4-slots.js";
import { UNUSED_BITS } from "../descriptors/layouts.js";
import type { AmdState } from "../state.js";
import { DescribedImages } from "./images.js";
import { KernelLaunch, parametersOf } from "./kernel.js";

/** The last word of a GCN constant buffer's descriptor. */
const FOUR_FLOATS = 0x77fac;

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
      samplers(binding) {
        if (shaders.every((shader) => shader.entry.state.borderColors === undefined)) checkBorders(binding);
        return binding.elements.map(({ decoded }) => decoded);
      },
    };
  },
  parameters: ({ state }) => state.kernel && parametersOf(state.kernel),
};

/** With the guest's table of colours, the shader reads it. A slot of an array that sets unused bits is no sampler. */
function checkBorders({ resource, elements }: ResolvedSampler): void {
  for (const { words, decoded } of elements) {
    if (decoded?.borderIndex === undefined || !decoded.wrap.includes("clamp-to-border")) continue;
    if (resource.array && words[3]! & UNUSED_BITS.sampler[3]!) continue;
    throw badInput(`${resource.name} takes its border from entry ${decoded.borderIndex} of the table of colours`, {
      advice: "Give the table's address in `borderColors`.",
    });
  }
}

/** A PS4 game binds the constants in a shader's file for it. So does a job, unless its user data has a buffer there. */
function bindEmbeddedConstants(state: AmdState, codeAddress: number): void {
  const first = embeddedRegister(state.usageSlots ?? []);
  if (first === undefined || !state.embeddedConstants || state.userData?.slice(first, first + 4).some(Boolean)) return;
  const [offset, bytes] = state.embeddedConstants;
  const address = codeAddress + offset;
  const words = [address >>> 0, Math.floor(address / 2 ** 32) | (16 << 16), bytes / 16, FOUR_FLOATS];
  const length = Math.max(state.userData?.length ?? 0, first + 4);
  state.userData = Array.from({ length }, (_, index) => words[index - first] ?? state.userData?.[index] ?? 0);
}

/** Code reaches its own constants through pointers, so it lies in guest memory, each stage 4 GiB from the last. */
function placeCode({ code, entry, index }: LaunchedShader<AmdState>, given: GuestMemory): Region[] {
  entry.state.codeAddress ??= DEFAULT_CODE_ADDRESS + index * 2 ** 32;
  const address = entry.state.codeAddress;
  bindEmbeddedConstants(entry.state, address);
  return given.regionAt(address) ? [] : [{ address, bytes: code }];
}
