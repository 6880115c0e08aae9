/** The kinds of primitive, and how a draw's vertices make them. */

import type { InputPrimitive, OutputPrimitive } from "../guests/state.js";
import type { GuestTopology } from "../jobs/descriptions.js";
import { ExecutionMode } from "../spirv-binary/enums.js";

interface InputKind {
  vertices: number;
  mode: number;
  /** What is left without the adjacent vertices, and which vertices those are. */
  passes: OutputPrimitive;
  corners: readonly number[];
}

export const INPUT_MODES: Readonly<Record<InputPrimitive, InputKind>> = {
  points: { vertices: 1, mode: ExecutionMode.InputPoints, passes: "points", corners: [0] },
  lines: { vertices: 2, mode: ExecutionMode.InputLines, passes: "line-strip", corners: [0, 1] },
  triangles: { vertices: 3, mode: ExecutionMode.Triangles, passes: "triangle-strip", corners: [0, 1, 2] },
  "lines-adjacency": { vertices: 4, mode: ExecutionMode.InputLinesAdjacency, passes: "line-strip", corners: [1, 2] },
  "triangles-adjacency": {
    vertices: 6,
    mode: ExecutionMode.InputTrianglesAdjacency,
    passes: "triangle-strip",
    corners: [0, 2, 4],
  },
};

export const OUTPUT_MODES: Readonly<Record<OutputPrimitive, { vertices: number; mode: number }>> = {
  points: { vertices: 1, mode: ExecutionMode.OutputPoints },
  "line-strip": { vertices: 2, mode: ExecutionMode.OutputLineStrip },
  "triangle-strip": { vertices: 3, mode: ExecutionMode.OutputTriangleStrip },
};

export interface Assembly {
  primitive: InputPrimitive;
  /** The vertices that each primitive after the first adds. */
  step: number;
  /** No host has these, so a geometry stage makes triangles of them. */
  becomes?: "rectangle" | "quad";
}

/** By topology. Patches are whatever the tessellator makes of them. */
export const ASSEMBLIES: Readonly<Record<Exclude<GuestTopology, "patches">, Assembly>> = {
  points: { primitive: "points", step: 1 },
  lines: { primitive: "lines", step: 2 },
  "line-strip": { primitive: "lines", step: 1 },
  triangles: { primitive: "triangles", step: 3 },
  "triangle-strip": { primitive: "triangles", step: 1 },
  "triangle-fan": { primitive: "triangles", step: 1 },
  "lines-adjacency": { primitive: "lines-adjacency", step: 4 },
  "line-strip-adjacency": { primitive: "lines-adjacency", step: 1 },
  "triangles-adjacency": { primitive: "triangles-adjacency", step: 6 },
  "triangle-strip-adjacency": { primitive: "triangles-adjacency", step: 2 },
  rectangles: { primitive: "triangles", step: 3, becomes: "rectangle" },
  quads: { primitive: "lines-adjacency", step: 4, becomes: "quad" },
};
