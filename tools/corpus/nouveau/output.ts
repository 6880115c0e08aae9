/** The viewports and the blending of a draw, from the graphics engine's registers. */
import { BLEND_FACTORS, type BlendEquation } from "../../../src/jobs/descriptions.js";
import type { JobDraw, JobTarget } from "../../../src/jobs/job.js";
import { times } from "../../../src/support/lists.js";
import { Graphics, Macro, type Registers } from "./methods.js";

const VIEWPORTS = 16;

export function viewportState(registers: Registers): Partial<JobDraw> {
  if (!registers.word(Graphics.TransformsViewport)) return { windowCoordinates: true };
  const depthMinusOneToOne = registers.word(Graphics.DepthFromZero) === 0;
  const viewports = times(VIEWPORTS, (index) => {
    const [scaleX, scaleY, scaleZ, x] = registers.four(Graphics.Viewport + 32 * index, "float");
    const [y, z] = registers.four(Graphics.Viewport + 32 * index + 16, "float");
    const depths = [depthMinusOneToOne ? z - scaleZ : z, z + scaleZ].map((depth) => Math.min(Math.max(depth, 0), 1));
    // The driver sets only those that the test uses.
    return scaleX > 0 ? [x - scaleX, y - scaleY, 2 * scaleX, 2 * scaleY, ...depths] : [0, 0, 1, 1];
  });
  const scissors = times(VIEWPORTS, (index) => {
    const [enabled, across, down] = registers.four(Graphics.Scissors + 16 * index, "word");
    const [x, y] = [across & 0xffff, down & 0xffff];
    return enabled ? [x, y, Math.max((across >>> 16) - x, 0), Math.max((down >>> 16) - y, 0)] : [];
  });
  const viewportSwizzles = times(VIEWPORTS, (index) => {
    const word = registers.word(Graphics.Viewport + 32 * index + 24) || 0x6420;
    return times(4, (axis) => "+-"[(word >> (4 * axis)) & 1]! + "xyzw"[(word >> (4 * axis + 1)) & 3]).join("");
  });
  const layerFromViewport = registers.word(Graphics.LayerFromViewport) !== 0;
  return { viewports, scissors, viewportSwizzles, layerFromViewport, depthMinusOneToOne };
}

/** The hardware's numbers, in Vulkan's order. */
const FACTORS = [
  ...[0x4000, 0x4001, 0x4300, 0x4301, 0x4306, 0x4307, 0x4302, 0x4303, 0x4304, 0x4305],
  ...[0xc001, 0xc002, 0xc003, 0xc004, 0x4308, 0xc900, 0xc901, 0xc902, 0xc903],
];
const OPERATIONS: Readonly<Record<number, BlendEquation[2]>> = {
  32775: "min",
  32776: "max",
  32778: "subtract",
  32779: "reverse-subtract",
};

export function blendState(registers: Registers, target: number): Pick<JobTarget, "blend" | "writeMask"> {
  const mask = registers.word(Graphics.ColorMasks + (registers.word(Graphics.SharesColorMask) ? 0 : 4 * target));
  const writeMask = [..."rgba"].filter((_, channel) => (mask >> (4 * channel)) & 1).join("");
  if (((registers.word(Macro.BlendEnables) >> target) & 1) === 0) return { writeMask };
  const isApart = registers.word(Graphics.BlendsApart) !== 0;
  const first = isApart ? Graphics.Blends + 32 * target + 4 : Graphics.Blend;
  const word = (index: number): number => registers.word(first + 4 * index);
  const factor = (index: number): BlendEquation[0] => BLEND_FACTORS[FACTORS.indexOf(word(index))]!;
  const equation = (at: number, last: number): BlendEquation => [
    factor(at + 1),
    factor(last),
    OPERATIONS[word(at)] ?? "add",
  ];
  return { writeMask, blend: { color: equation(0, 2), alpha: equation(3, isApart ? 5 : 6) } };
}
