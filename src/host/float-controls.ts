/** Vulkan's float controls: the modes that a shader may ask for, by the width of the float. */

export const FLOAT_WIDTHS = [16, 32, 64] as const;
export type FloatWidth = (typeof FLOAT_WIDTHS)[number];

const DENORMAL_CONTROLS = ["DenormPreserve", "DenormFlushToZero"] as const;
const ROUNDING_CONTROLS = ["RoundingModeRTE", "RoundingModeRTZ"] as const;
export type DenormalControl = (typeof DENORMAL_CONTROLS)[number];
export type RoundingControl = (typeof ROUNDING_CONTROLS)[number];
type Control = DenormalControl | RoundingControl;

export type FloatControlFeature = `shader${Control}Float${FloatWidth}`;

/** Which widths can be set apart from the others, in the order of `VkShaderFloatControlsIndependence`. */
export const INDEPENDENCES = ["32-bit-only", "all", "none"] as const;
export type Independence = (typeof INDEPENDENCES)[number];

export function floatControlFeatures(
  has: (name: FloatControlFeature) => boolean,
): Record<FloatControlFeature, boolean> {
  const names = [...DENORMAL_CONTROLS, ...ROUNDING_CONTROLS].flatMap((control) =>
    FLOAT_WIDTHS.map((bits) => `shader${control}Float${bits}` as const),
  );
  return Object.fromEntries(names.map((name) => [name, has(name)])) as Record<FloatControlFeature, boolean>;
}
