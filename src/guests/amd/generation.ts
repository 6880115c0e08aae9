/** What differs between AMD's generations outside their instructions. */

import { GFX7_LAYOUTS } from "./descriptors/gfx7.js";
import { type Layouts, RDNA2_LAYOUTS } from "./descriptors/layouts.js";
import type { Chip } from "./isa/opcode.js";
import type { AmdState } from "./state.js";

export interface Generation {
  name: "rdna2" | "gcn";
  title: string;
  /** Where it has one instruction set, and one size of wave. */
  fixed?: { chip: Chip; waveSize: 64 };
  descriptors: Layouts;
  /** EF_AMDGPU_MACH of the code objects that it runs, by their instruction set. */
  machines: Partial<Record<Chip, readonly number[]>>;
  /** The last word of the descriptor of a kernel's private memory. */
  privateSegment: number;
  /** A one in each place where a compute wave is told its index. */
  waveIndexUnit: number;
  /** The word of an export that holds the alpha, where its format has only red and alpha. */
  alphaWord: number;
  /** Where the export after the position has the viewport's index. */
  viewport: { word: number; offset: number };
  /** A vertex shader finds its instance, divided by each step rate, in v1 and v2. It may call a fetch shader. */
  fetchesVertices: boolean;
}

export const RDNA2: Generation = {
  name: "rdna2",
  title: "RDNA2",
  descriptors: RDNA2_LAYOUTS,
  // gfx1010 to gfx1012 share the PS5's opcodes.
  machines: { gfx1030: [0x36, 0x37, 0x38, 0x39, 0x3d, 0x3e, 0x45, 0x53], gfx1013: [0x33, 0x34, 0x35, 0x42, 0x52] },
  privateSegment: 0x31e16000,
  waveIndexUnit: (1 << 6) | (1 << 20),
  alphaWord: 1,
  viewport: { word: 2, offset: 16 },
  fetchesVertices: false,
};

export const GCN: Generation = {
  name: "gcn",
  title: "GCN",
  fixed: { chip: "gfx700", waveSize: 64 },
  descriptors: GFX7_LAYOUTS,
  machines: { gfx700: [0x22, 0x23, 0x24, 0x25, 0x26, 0x3b] },
  privateSegment: 0x00e8f000,
  waveIndexUnit: 1 << 6,
  alphaWord: 3,
  viewport: { word: 3, offset: 0 },
  fetchesVertices: true,
};

export function generationOf({ isa }: { isa?: string }): Generation {
  return isa === GCN.name ? GCN : RDNA2;
}

export function chipOf(state: AmdState): Chip | undefined {
  return generationOf(state).fixed?.chip ?? state.target;
}
