/** The list of targets that `--target` can name. The first is the default. */

import { GLSL_TARGET } from "./glsl/index.js";
import { SPIRV_TARGET } from "./spirv/index.js";
import type { FileTarget } from "./target.js";
import { WGSL_TARGET } from "./wgsl/index.js";

export const TARGETS: readonly FileTarget[] = [SPIRV_TARGET, WGSL_TARGET, GLSL_TARGET];

export const TARGET_NAMES = TARGETS.map(({ name }) => name);

export function targetNamed(name: string | undefined): FileTarget {
  return TARGETS.find((target) => target.name === name) ?? TARGETS[0]!;
}
