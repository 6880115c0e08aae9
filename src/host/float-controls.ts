/** Vulkan's float controls: the modes that a shader may ask of its host, by the width of the float. */
import {
  type ByWidth,
  byWidth,
  DENORMAL_MODES,
  type DenormalMode,
  FLOAT_WIDTHS,
  type FloatModes,
  type FloatWidth,
  ROUNDING_MODES,
  type RoundingMode,
} from "../ir/float-modes.js";
import { interned } from "../support/lists.js";
import type { HostFeatures, HostOptions, HostProfile } from "./options.js";

type Mode = DenormalMode | RoundingMode;
export type FloatControlFeature = `shader${Mode}Float${FloatWidth}`;

/** Which widths can be set apart from the others, in the order of `VkShaderFloatControlsIndependence`. */
export const INDEPENDENCES = ["32-bit-only", "all", "none"] as const;
export type Independence = (typeof INDEPENDENCES)[number];

export function floatControlFeatures(
  has: (name: FloatControlFeature) => boolean,
): Record<FloatControlFeature, boolean> {
  const names = [...DENORMAL_MODES, ...ROUNDING_MODES].flatMap((mode) =>
    FLOAT_WIDTHS.map((bits) => `shader${mode}Float${bits}` as const),
  );
  return Object.fromEntries(names.map((name) => [name, has(name)])) as Record<FloatControlFeature, boolean>;
}

const CONTROLS = Object.fromEntries(
  [...DENORMAL_MODES, ...ROUNDING_MODES].map((mode) => [
    mode,
    byWidth((bits) => interned(`shader${mode}Float${bits}`)),
  ]),
) as Record<Mode, ByWidth<FloatControlFeature>>;

/** Those of the modes that the host can be told. Widths that are tied together get one mode, or none. */
export function settableModes({ denormals, rounding }: FloatModes, profile: HostProfile): FloatModes {
  const { features, denormBehaviorIndependence, roundingModeIndependence } = profile;
  return {
    denormals: byWidth((bits) => settableMode(denormals, bits, denormBehaviorIndependence, features)),
    rounding: byWidth((bits) => settableMode(rounding, bits, roundingModeIndependence, features)),
  };
}

function settableMode<Kind extends Mode>(
  wanted: ByWidth<Kind>,
  bits: FloatWidth,
  independence: Independence,
  features: HostFeatures,
): Kind | undefined {
  let mode: Kind | undefined;
  for (const other of FLOAT_WIDTHS) {
    const isTied = other === bits || independence === "none" || (independence !== "all" && other !== 32 && bits !== 32);
    if (!isTied || wanted[other] === undefined) continue;
    mode ??= wanted[other];
    if (wanted[other] !== mode || !features[CONTROLS[mode][other]!]) return undefined;
  }
  return mode && features[CONTROLS[mode][bits]!] ? mode : undefined;
}

/**
 * Where only some of a shader's instructions flush f32 denormals, it asks to keep them, and those instructions flush
 * by themselves. That is of no use on a host that flushes them all.
 */
export function needsFlushByInstruction({ exactDenormals, profile: { features } }: HostOptions): boolean {
  return exactDenormals || features.shaderDenormPreserveFloat32 || !features.flushesDenormals;
}
