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
import type { HostOptions, HostProfile } from "./options.js";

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

/** Those of the modes that the host can be told. Widths that are tied together get one mode, or none. */
export function settableModes({ denormals, rounding }: FloatModes, profile: HostProfile): FloatModes {
  const settable = <Kind extends Mode>(wanted: ByWidth<Kind>, independence: Independence): ByWidth<Kind> =>
    byWidth((bits) => {
      const isTied = (other: FloatWidth): boolean =>
        other === bits || independence === "none" || (independence !== "all" && other !== 32 && bits !== 32);
      const asking = FLOAT_WIDTHS.filter((other) => isTied(other) && wanted[other] !== undefined);
      const mode = wanted[asking[0] ?? bits];
      const has = (width: FloatWidth): boolean => profile.features[`shader${mode as Mode}Float${width}`];
      return mode && has(bits) && asking.every((other) => wanted[other] === mode && has(other)) ? mode : undefined;
    });
  return {
    denormals: settable(denormals, profile.denormBehaviorIndependence),
    rounding: settable(rounding, profile.roundingModeIndependence),
  };
}

/**
 * Where only some of a shader's instructions flush f32 denormals, it asks to keep them, and those instructions flush
 * by themselves. That is of no use on a host that flushes them all.
 */
export function needsFlushByInstruction({ exactDenormals, profile: { features } }: HostOptions): boolean {
  return exactDenormals || features.shaderDenormPreserveFloat32 || !features.flushesDenormals;
}
