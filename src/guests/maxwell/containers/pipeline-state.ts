/** What an emulator's cache says of a pipeline, cut down to what one shader depends on, so that few variants arise. */
import { unsupported, type WaveliftError } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { InputPrimitive, NumericType, Stage } from "../../state.js";
import { readHeader } from "../header.js";
import type { BoundTexture, MaxwellState } from "../state.js";
import { tessellationOf } from "./dksh.js";

export interface PipelineState {
  /** In the hardware's numbering. */
  topology: number;
  /** The hardware's TESS_MODE, where the pipeline tessellates. */
  tessellation?: number;
  earlyTests: boolean;
  negateY?: boolean;
  /** Where the shader's own size is ignored. */
  pointSize?: number;
  attributeType?(location: number): NumericType;
  targetType?(target: number): NumericType;
}

const PRIMITIVES: readonly InputPrimitive[] = [
  "points",
  ...times(3, () => "lines" as const),
  ...times(6, () => "triangles" as const),
  ...times(2, () => "lines-adjacency" as const),
  ...times(2, () => "triangles-adjacency" as const),
];

const FIRST_GENERIC_WORD = 0x80 / 4;

export function stateIn(
  pipeline: PipelineState,
  stage: Stage,
  code: Uint8Array,
  isLastBeforeRaster: boolean,
): MaxwellState {
  const state: MaxwellState = { header: true, negateY: pipeline.negateY || undefined };
  const header = readHeader(code);
  const tessellation = (): MaxwellState["tessellation"] =>
    pipeline.tessellation === undefined ? undefined : tessellationOf(pipeline.tessellation);
  const { attributeType, targetType } = pipeline;
  if (stage === "vertex" && header && attributeType) {
    const isRead = (location: number): boolean =>
      header.inputs.subarray(FIRST_GENERIC_WORD + 4 * location, FIRST_GENERIC_WORD + 4 * location + 4).includes(1);
    state.attributeTypes = typesOf(32, isRead, attributeType);
  } else if (stage === "tess-evaluation") {
    state.tessellation = tessellation();
  } else if (stage === "geometry") {
    const domain = tessellation()?.domain;
    state.inputPrimitive = domain ? (domain === "isolines" ? "lines" : "triangles") : PRIMITIVES[pipeline.topology];
  } else if (stage === "fragment") {
    state.earlyFragmentTests = pipeline.earlyTests;
    const isWritten = (target: number): boolean =>
      !header?.fragment.separateTargets || ((header.fragment.colors >>> (4 * target)) & 15) !== 0;
    if (targetType) state.targetTypes = typesOf(8, isWritten, targetType);
  }
  if (isLastBeforeRaster && pipeline.topology === 0 && pipeline.pointSize! > 0) state.pointSize = pipeline.pointSize;
  return state;
}

function typesOf(
  count: number,
  isUsed: (index: number) => boolean,
  typeOf: (index: number) => NumericType,
): NumericType[] {
  const used = times(count, isUsed);
  return times(used.lastIndexOf(true) + 1, (index) => (used[index] ? typeOf(index) : "float"));
}

export function inOrder(textures: BoundTexture[]): BoundTexture[] | undefined {
  return textures.length > 0
    ? textures.sort((a, b) => (a.bank ?? -1) - (b.bank ?? -1) || a.offset - b.offset)
    : undefined;
}

export function twoVertexPrograms(): WaveliftError {
  return unsupported("the vertex stage is two programs");
}
