/** Images, with SPIR-V's operands. The data of an access is its ImageOperands mask, if any; their values follow. */
import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import { Effect, family, type Literals, type Op, row } from "../op.js";

function access(spirv: number, operands: number, effects: number = Effect.None): Op<Literals> {
  return row<Literals>({ type: "any any ... -> given", spirv, effects, literalsAfter: operands });
}

const IMPLICIT = Effect.Convergent | Effect.Varies;

export const imageOps = family({
  /** SPIR-V wants it in the block of its use. */
  sampledImage: row({ type: "any any -> given", spirv: SpvOp.SampledImage, effects: Effect.Unique }),
  imageOf: row({ type: "any -> given", spirv: SpvOp.Image }),
  texelPointer: row({ type: "pointer int int -> given", spirv: SpvOp.ImageTexelPointer }),
  sample: access(SpvOp.ImageSampleImplicitLod, 2, IMPLICIT),
  sampleLod: access(SpvOp.ImageSampleExplicitLod, 2),
  sampleCompare: access(SpvOp.ImageSampleDrefImplicitLod, 3, IMPLICIT),
  sampleCompareLod: access(SpvOp.ImageSampleDrefExplicitLod, 3),
  sampleProj: access(SpvOp.ImageSampleProjImplicitLod, 2, IMPLICIT),
  sampleProjLod: access(SpvOp.ImageSampleProjExplicitLod, 2),
  sampleProjCompare: access(SpvOp.ImageSampleProjDrefImplicitLod, 3, IMPLICIT),
  sampleProjCompareLod: access(SpvOp.ImageSampleProjDrefExplicitLod, 3),
  fetch: access(SpvOp.ImageFetch, 2),
  gather: access(SpvOp.ImageGather, 3),
  gatherCompare: access(SpvOp.ImageDrefGather, 3),
  imageRead: access(SpvOp.ImageRead, 2, Effect.Reads),
  imageWrite: row<Literals>({
    type: "any int any ... -> void",
    spirv: SpvOp.ImageWrite,
    effects: Effect.Writes,
    literalsAfter: 3,
  }),
  imageSize: row({ type: "any -> given", spirv: SpvOp.ImageQuerySize }),
  imageSizeLod: row({ type: "any int -> given", spirv: SpvOp.ImageQuerySizeLod }),
  imageLod: row({ type: "any float -> given", spirv: SpvOp.ImageQueryLod, effects: IMPLICIT }),
  imageLevels: row({ type: "any -> given", spirv: SpvOp.ImageQueryLevels }),
  imageSamples: row({ type: "any -> given", spirv: SpvOp.ImageQuerySamples }),

  interpolateAtCentroid: row({
    type: "pointer -> given",
    glsl: GlslStd450.InterpolateAtCentroid,
    effects: Effect.Varies,
  }),
  interpolateAtSample: row({
    type: "pointer int -> given",
    glsl: GlslStd450.InterpolateAtSample,
    effects: Effect.Varies,
  }),
  interpolateAtOffset: row({
    type: "pointer float -> given",
    glsl: GlslStd450.InterpolateAtOffset,
    effects: Effect.Varies,
  }),
});
