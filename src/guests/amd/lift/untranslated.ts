import type { Opcode } from "../isa/opcode.js";

const REASONS: readonly (readonly [RegExp, string])[] = [
  [/^s_(trap|rfe_b64)$/, "it enters or leaves the trap handler, which is the driver's and not the shader's"],
  [/^s_(sethalt|setkill|sendmsghalt)$/, "it halts or kills the wave for a debugger"],
  [/^ds_gws_/, "it synchronises workgroups through the global wave sync unit, and Vulkan orders no workgroups"],
  [/^ds_ordered_count$/, "it counts in the order in which waves were launched, which Vulkan does not keep"],
  [/^image_gather4h$/, "the manual does not say which four texels of the row it reads"],
  [/^v_illegal$/, "it is a word of zeros, which raises an exception"],
];

/** Why an opcode has no translation. */
export function reasonUntranslated({ name }: Opcode): string {
  return REASONS.find(([pattern]) => pattern.test(name))?.[1] ?? "wavelift has no translation for it";
}
