/** An entry point's execution modes, as declarations. */
import { annotationValue, type EntryPoint, Global, type Module } from "../../ir/module.js";
import { BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { builtInOf } from "./built-ins.js";
import { notInGlsl } from "./ops.js";
import type { Spelling } from "./spelling.js";

type Mode = keyof typeof ExecutionMode;

/** A `#` stands for the mode's operand. */
const LAYOUTS: Partial<Record<Mode, readonly [side: string, qualifier: string, extension?: string]>> = {
  Invocations: ["in", "invocations = #"],
  SpacingEqual: ["in", "equal_spacing"],
  SpacingFractionalEven: ["in", "fractional_even_spacing"],
  SpacingFractionalOdd: ["in", "fractional_odd_spacing"],
  VertexOrderCw: ["in", "cw"],
  VertexOrderCcw: ["in", "ccw"],
  PointMode: ["in", "point_mode"],
  InputPoints: ["in", "points"],
  InputLines: ["in", "lines"],
  InputLinesAdjacency: ["in", "lines_adjacency"],
  Triangles: ["in", "triangles"],
  InputTrianglesAdjacency: ["in", "triangles_adjacency"],
  Quads: ["in", "quads"],
  Isolines: ["in", "isolines"],
  OutputVertices: ["out", "max_vertices = #"],
  OutputPoints: ["out", "points"],
  OutputLineStrip: ["out", "line_strip"],
  OutputTriangleStrip: ["out", "triangle_strip"],
  EarlyFragmentTests: ["in", "early_fragment_tests"],
  PostDepthCoverage: ["in", "post_depth_coverage", "ARB_post_depth_coverage"],
  DepthGreater: ["out float gl_FragDepth", "depth_greater"],
  DepthLess: ["out float gl_FragDepth", "depth_less"],
  DepthUnchanged: ["out float gl_FragDepth", "depth_unchanged"],
  PixelInterlockOrderedEXT: ["in", "pixel_interlock_ordered", "ARB_fragment_shader_interlock"],
  PixelInterlockUnorderedEXT: ["in", "pixel_interlock_unordered", "ARB_fragment_shader_interlock"],
  SampleInterlockOrderedEXT: ["in", "sample_interlock_ordered", "ARB_fragment_shader_interlock"],
  SampleInterlockUnorderedEXT: ["in", "sample_interlock_unordered", "ARB_fragment_shader_interlock"],
  DerivativeGroupQuadsKHR: ["in", "derivative_group_quadsNV", "NV_compute_shader_derivatives"],
  DerivativeGroupLinearKHR: ["in", "derivative_group_linearNV", "NV_compute_shader_derivatives"],
};

/** GLSL has no words for these. Float controls have a capability of their own name. */
const VERBATIM: Partial<Record<Mode, string>> = {
  DenormPreserve: "SPV_KHR_float_controls",
  DenormFlushToZero: "SPV_KHR_float_controls",
  SignedZeroInfNanPreserve: "SPV_KHR_float_controls",
  RoundingModeRTE: "SPV_KHR_float_controls",
  RoundingModeRTZ: "SPV_KHR_float_controls",
  MaximallyReconvergesKHR: "SPV_KHR_maximal_reconvergence",
  SubgroupUniformControlFlowKHR: "SPV_KHR_subgroup_uniform_control_flow",
};

/** glslang declares these by itself, and the workgroup's size is dealt with apart. */
const IMPLIED: readonly string[] = [
  "OriginUpperLeft",
  "DepthReplacing",
  "StencilRefReplacingEXT",
  "Xfb",
  "LocalSize",
  "LocalSizeId",
];

export function modeLines(module: Module, entry: EntryPoint, spelling: Spelling): string[] {
  const sides = new Map<string, string[]>([["in", workgroupSize(module, entry)]]);
  const lines: string[] = [];
  for (const { kind, operands } of entry.modes) {
    const name = nameOf(ExecutionMode, kind) as Mode;
    const layout = LAYOUTS[name];
    const isControl = entry.model === ExecutionModel.TessellationControl;
    if (VERBATIM[name]) {
      const capability = Capability[name as keyof typeof Capability];
      const needs = [`extensions = ["${VERBATIM[name]}"]`, ...(capability ? [`capabilities = [${capability}]`] : [])];
      lines.push(
        spelling.needing(
          "EXT_spirv_intrinsics",
          `spirv_execution_mode(${[...needs, kind, ...operands].join(", ")}); // ${name}`,
        ),
      );
    } else if (name === "OutputVertices" && entry.model !== ExecutionModel.Geometry) {
      if (isControl) sides.set("out", [`vertices = ${operands[0]}`]);
    } else if (layout && isControl) {
      lines.push(spelling.needing("EXT_spirv_intrinsics", `spirv_execution_mode(${kind}); // ${name}`));
    } else if (layout) {
      const [side, qualifier, extension] = layout;
      if (extension) spelling.needing(extension, null);
      sides.set(side, [...(sides.get(side) ?? []), qualifier.replace("#", String(operands[0]))]);
    } else if (!IMPLIED.includes(name)) {
      throw notInGlsl(`execution mode ${name}`);
    }
  }
  return [
    ...lines,
    ...[...sides].flatMap(([side, list]) => (list.length > 0 ? `layout(${list.join(", ")}) ${side};` : [])),
  ];
}

/** The built-in constant overrides the modes. */
function workgroupSize({ globals }: Module, { modes }: EntryPoint): string[] {
  const constant = globals.find((global) => global.kind !== "variable" && builtInOf(global) === BuiltIn.WorkgroupSize);
  const mode = modes.find(({ kind }) => kind === ExecutionMode.LocalSize || kind === ExecutionMode.LocalSizeId);
  const sizes = constant?.kind === "constant" ? (constant.value as number[]) : (constant ?? mode)?.operands;
  return (sizes ?? []).flatMap((size, axis) => {
    const name = `local_size_${"xyz"[axis]}`;
    const id = size instanceof Global ? annotationValue(size.decorations, Decoration.SpecId) : undefined;
    if (size instanceof Global && size.kind !== "constant" && id === undefined)
      throw notInGlsl("workgroup sizes that are computed");
    const length = size instanceof Global ? size.value : size;
    return [
      ...(length === 1 && axis > 0 ? [] : [`${name} = ${length}`]),
      ...(id === undefined ? [] : [`${name}_id = ${id}`]),
    ];
  });
}
