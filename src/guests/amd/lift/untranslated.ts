import { type Opcode, Trait } from "../isa/opcode.js";

const REASONS: readonly (readonly [RegExp, string])[] = [
  [/^s_rfe_b64$/, "it leaves the trap handler, which is the driver's and not the shader's"],
  [/^ds_gws_/, "it synchronises workgroups through the global wave sync unit, and Vulkan orders no workgroups"],
  [/^image_gather4h$/, "the manual does not say which four texels of the row it reads"],
  [/^v_illegal$/, "it is a word of zeros, which raises an exception"],
];

/** Why an opcode has no translation. */
export function reasonUntranslated({ name, traits }: Opcode): string {
  if (traits & Trait.pro) return "only the PS4 Pro has it in this form, which no manual describes";
  return REASONS.find(([pattern]) => pattern.test(name))?.[1] ?? "wavelift has no translation for it";
}
