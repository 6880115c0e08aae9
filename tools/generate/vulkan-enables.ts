/** The source of src/host/vulkan-tables.ts: what Vulkan 1.3 must enable for each SPIR-V capability and extension. */
import type { Document, Element } from "@xmldom/xmldom";
import { Capability } from "../../src/spirv-binary/enums.js";

/** What Debian 12's registry predates: an extension's name after `SPV_` and after `VK_`, and its features by capability. */
const NEWER: readonly [spirv: string, vulkan: string, features: Record<string, string>][] = [
  ["KHR_maximal_reconvergence", "KHR_shader_maximal_reconvergence", { none: "shaderMaximalReconvergence" }],
  ["KHR_float_controls2", "KHR_shader_float_controls2", { FloatControls2: "shaderFloatControls2" }],
  ["KHR_subgroup_rotate", "KHR_shader_subgroup_rotate", { GroupNonUniformRotateKHR: "shaderSubgroupRotate" }],
  ["KHR_quad_control", "KHR_shader_quad_control", { QuadControlKHR: "shaderQuadControl" }],
  ["KHR_expect_assume", "KHR_shader_expect_assume", { ExpectAssumeKHR: "shaderExpectAssume" }],
  ["KHR_cooperative_matrix", "KHR_cooperative_matrix", { CooperativeMatrixKHR: "cooperativeMatrix" }],
  ["KHR_untyped_pointers", "KHR_shader_untyped_pointers", { UntypedPointersKHR: "shaderUntypedPointers" }],
  ["KHR_bfloat16", "KHR_shader_bfloat16", { BFloat16TypeKHR: "shaderBFloat16Type" }],
  ["KHR_compute_shader_derivatives", "KHR_compute_shader_derivatives", {}],
  ["KHR_relaxed_extended_instruction", "KHR_shader_relaxed_extended_instruction", {}],
  [
    "KHR_ray_tracing_position_fetch",
    "KHR_ray_tracing_position_fetch",
    { RayTracingPositionFetchKHR: "rayTracingPositionFetch", RayQueryPositionFetchKHR: "rayTracingPositionFetch" },
  ],
  [
    "EXT_replicated_composites",
    "EXT_shader_replicated_composites",
    { ReplicatedCompositesEXT: "shaderReplicatedComposites" },
  ],
];

/** Features of extensions that the registry ties to no capability. */
const OTHER_FEATURES = {
  VK_EXT_provoking_vertex: ["provokingVertexLast"],
  VK_EXT_robustness2: ["robustBufferAccess2", "robustImageAccess2", "nullDescriptor"],
  VK_EXT_shader_atomic_float: ["Buffer", "Shared"]
    .flatMap((memory) => [32, 64].map((bits) => `shader${memory}Float${bits}Atomics`))
    .concat("shaderImageFloat32Atomics"),
  VK_EXT_shader_atomic_float2: ["shaderBufferFloat16Atomics", "shaderSharedFloat16Atomics"],
  VK_KHR_acceleration_structure: ["accelerationStructure"],
  VK_KHR_fragment_shader_barycentric: ["fragmentShaderBarycentric"],
  VK_KHR_shader_clock: ["shaderSubgroupClock", "shaderDeviceClock"],
  VK_KHR_shader_subgroup_uniform_control_flow: ["shaderSubgroupUniformControlFlow"],
};

/** Those whose extension picks one of two vendors' names, so that the extension in the module decides. */
const SHARED_FEATURES = /^(cooperativeMatrix|computeDerivativeGroup\w+)$/;

export function enablesSource(registry: Document): string {
  const all = (tag: string): Element[] => [...registry.getElementsByTagName(tag)];
  const nameOf = (element: Element): string => element.getAttribute("name")!;
  const enablesOf = (element: Element, key: string): string[] =>
    [...element.getElementsByTagName("enable")].flatMap((enable) => enable.getAttribute(key) ?? []);
  const extensions = new Map(all("extension").map((extension) => [nameOf(extension), extension]));
  /** The extension and those that it depends on, less what is core. */
  const closure = (name: string): string[] => {
    const extension = extensions.get(name);
    if (extension === undefined) return /^VK_[A-Z]+_[a-z]/.test(name) ? [name] : [];
    if (extension.getAttribute("promotedto")?.startsWith("VK_VERSION")) return [];
    return [...new Set([name, ...(extension.getAttribute("requires")?.split(",") ?? []).flatMap(closure)])];
  };

  const capabilities: Record<number, string[]> = {};
  const features: Record<string, string[]> = {};
  const numbers: Record<string, number | undefined> = Capability;
  for (const row of all("spirvcapability")) {
    const stem = nameOf(row).replace(/(EXT|KHR|NV)$/, "");
    const number = numbers[nameOf(row)] ?? numbers[stem] ?? numbers[`${stem}KHR`];
    const choices = [...new Set(enablesOf(row, "feature"))];
    const needed =
      choices.length > 0 || enablesOf(row, "version").length > 0 ? choices : enablesOf(row, "extension").slice(0, 1);
    if (number !== undefined && needed.length > 0) capabilities[number] ??= needed;
    for (const enable of row.getElementsByTagName("enable")) {
      const [feature, requires] = [enable.getAttribute("feature"), enable.getAttribute("requires")];
      if (feature) features[feature] ??= closure(requires!.split(",")[0]!);
    }
  }
  const spirv = Object.fromEntries(
    all("spirvextension").map((row) => [
      nameOf(row),
      enablesOf(row, "version").length > 0 ? [] : closure(enablesOf(row, "extension")[0]!),
    ]),
  );
  // Vulkan 1.2 took over this extension's capabilities, but under other numbers.
  spirv.SPV_EXT_shader_viewport_index_layer = ["VK_EXT_shader_viewport_index_layer"];
  capabilities[Capability.ShaderClockKHR] = ["shaderSubgroupClock", "shaderDeviceClock"];
  for (const [extension, names] of Object.entries(OTHER_FEATURES)) {
    for (const name of names) features[name] = closure(extension);
  }
  for (const [name, vulkan, byCapability] of NEWER) {
    spirv[`SPV_${name}`] = [`VK_${vulkan}`];
    for (const [capability, feature] of Object.entries(byCapability)) {
      features[feature] = [`VK_${vulkan}`];
      if (capability in numbers) capabilities[numbers[capability]!] = [feature];
    }
  }

  const table = (name: string, key: string, comment: string, rows: Record<string, string[]>): string => {
    const kept = Object.entries(rows).filter(([row, list]) => list.length > 0 && !SHARED_FEATURES.test(row));
    const value = JSON.stringify(Object.fromEntries(kept));
    return `/** ${comment} */\nexport const ${name}: Readonly<Record<${key}, readonly string[]>> = ${value};\n`;
  };
  return [
    table(
      "CAPABILITY_ENABLES",
      "number",
      "By capability: the features, or the extension, of which it needs one.",
      capabilities,
    ),
    table("EXTENSION_ENABLES", "string", "The device extensions that a SPIR-V extension needs in Vulkan 1.3.", spirv),
    table("FEATURE_EXTENSIONS", "string", "Those that a feature needs.", features),
  ].join("\n");
}
