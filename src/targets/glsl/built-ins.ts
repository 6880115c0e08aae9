/** GLSL's names for SPIR-V's built-in variables. */

import type { Inst } from "../../ir/inst.js";
import { annotationValue, type Decorated, type Global } from "../../ir/module.js";
import { pathOf } from "../../ir/pointers.js";
import { pointeeOf } from "../../ir/types.js";
import { BuiltIn, Decoration } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { notInGlsl } from "./ops.js";

export interface GlslBuiltIn {
  name: string;
  /** Of its integers, if it has any. */
  signed: boolean;
  extension?: string;
}

const BASIC = "KHR_shader_subgroup_basic";
const BALLOT = "KHR_shader_subgroup_ballot";
const BARYCENTRIC = "EXT_fragment_shader_barycentric";

/** SPIR-V's name where GLSL has the same, and else both. */
const ROWS: readonly (readonly [signed: boolean, names: string, extension?: string])[] = [
  [true, "Position PointSize ClipDistance CullDistance TessLevelOuter TessLevelInner TessCoord FragCoord PointCoord"],
  [true, "FrontFacing SamplePosition FragDepth HelperInvocation VertexIndex InstanceIndex BaseVertex BaseInstance"],
  [true, "PrimitiveId:PrimitiveID InvocationId:InvocationID Layer ViewportIndex PatchVertices:PatchVerticesIn"],
  [true, "SampleId:SampleID SampleMask DrawIndex:DrawID"],
  [false, "NumWorkgroups:NumWorkGroups WorkgroupSize:WorkGroupSize WorkgroupId:WorkGroupID LocalInvocationIndex"],
  [false, "LocalInvocationId:LocalInvocationID GlobalInvocationId:GlobalInvocationID"],
  [false, "SubgroupSize NumSubgroups SubgroupId:SubgroupID SubgroupLocalInvocationId:SubgroupInvocationID", BASIC],
  [false, "SubgroupEqMask SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask", BALLOT],
  [true, "BaryCoordKHR:BaryCoordEXT BaryCoordNoPerspKHR:BaryCoordNoPerspEXT", BARYCENTRIC],
  [true, "FragStencilRefEXT:FragStencilRefARB", "ARB_shader_stencil_export"],
  [true, "ViewIndex", "EXT_multiview"],
  [true, "DeviceIndex", "EXT_device_group"],
  [true, "PrimitiveShadingRateKHR:PrimitiveShadingRateEXT ShadingRateKHR:ShadingRateEXT", "EXT_fragment_shading_rate"],
];

const BUILT_INS = new Map(
  ROWS.flatMap(([signed, names, extension]) =>
    names.split(" ").map((pair): [number, GlslBuiltIn] => {
      const [spirv, glsl = spirv] = pair.split(":");
      return [BuiltIn[spirv as keyof typeof BuiltIn], { name: `gl_${glsl}`, signed, extension }];
    }),
  ),
);

export const PER_VERTEX: readonly number[] = [
  BuiltIn.Position,
  BuiltIn.PointSize,
  BuiltIn.ClipDistance,
  BuiltIn.CullDistance,
];

export function builtInOf({ decorations }: Decorated): number | undefined {
  return annotationValue(decorations, Decoration.BuiltIn);
}

export function glslBuiltIn(builtIn: number): GlslBuiltIn {
  const row = BUILT_INS.get(builtIn);
  if (!row) throw notInGlsl(`built-in ${nameOf(BuiltIn, builtIn)}`);
  return row;
}

/** Whether it is a built-in, or a block of them, or an array of either. */
export function holdsBuiltIns(global: Global): boolean {
  const pointee = pointeeOf(global);
  const block = pointee.kind === "array" ? pointee.element : pointee;
  return [global, ...(block.kind === "struct" ? block.members : [])].some((each) => builtInOf(each) !== undefined);
}

/** For a pointer into a built-in, whose integers GLSL may sign otherwise than the module does. */
export function isSignedBuiltIn(pointer: Inst): boolean | undefined {
  const { global } = pathOf(pointer);
  const builtIn = global && builtInOf(global);
  return builtIn === undefined ? undefined : glslBuiltIn(builtIn).signed;
}
