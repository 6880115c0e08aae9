import { WGSL_TARGET } from "../../../src/targets/wgsl/index.js";
import type { StageText } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { device } from "./gpu.js";
import { type Input, stagesOf } from "./input.js";
import { textOfStages } from "./lines.js";

/** For this browser's GPU where there is one. */
export async function wgsl(input: Input): Promise<StageText> {
  const gpu = await device();
  return textOfStages(
    stagesOf(input, WGSL_TARGET, { host: typeof gpu === "string" ? {} : { profile: profileOf(gpu) } }),
  );
}
