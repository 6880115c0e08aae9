/** Chooses a physical device, and reads what it offers. */
import { STRUCTS, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU } from "./abi.js";
import { API_VERSION_1_3, type Handle, noDriver, type Vulkan } from "./binding.js";
import { type Output, type StructName, unpack } from "./structs.js";

export const CORE_STRUCTS: readonly StructName[] = [
  "VkPhysicalDeviceVulkan11Features",
  "VkPhysicalDeviceVulkan12Features",
  "VkPhysicalDeviceVulkan13Features",
];

/** The extensions that we can use, each with the struct of its features. */
export const EXTENSIONS: Record<string, StructName | undefined> = {
  VK_EXT_robustness2: "VkPhysicalDeviceRobustness2FeaturesEXT",
  VK_EXT_depth_clip_control: "VkPhysicalDeviceDepthClipControlFeaturesEXT",
  VK_EXT_post_depth_coverage: undefined,
  VK_EXT_primitive_topology_list_restart: "VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT",
  VK_EXT_transform_feedback: "VkPhysicalDeviceTransformFeedbackFeaturesEXT",
  VK_EXT_provoking_vertex: "VkPhysicalDeviceProvokingVertexFeaturesEXT",
  VK_EXT_shader_atomic_float: "VkPhysicalDeviceShaderAtomicFloatFeaturesEXT",
  VK_EXT_shader_atomic_float2: "VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT",
  VK_EXT_shader_image_atomic_int64: "VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT",
  VK_EXT_shader_stencil_export: undefined,
  VK_EXT_shader_subgroup_ballot: undefined,
  VK_EXT_shader_subgroup_vote: undefined,
  VK_EXT_shader_viewport_index_layer: undefined,
  VK_KHR_shader_clock: "VkPhysicalDeviceShaderClockFeaturesKHR",
  VK_KHR_shader_maximal_reconvergence: "VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR",
  VK_KHR_shader_subgroup_uniform_control_flow: "VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR",
  VK_KHR_workgroup_memory_explicit_layout: "VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR",
  VK_KHR_fragment_shader_barycentric: "VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR",
  VK_KHR_deferred_host_operations: undefined,
  VK_KHR_acceleration_structure: "VkPhysicalDeviceAccelerationStructureFeaturesKHR",
  VK_KHR_ray_tracing_pipeline: "VkPhysicalDeviceRayTracingPipelineFeaturesKHR",
  VK_KHR_ray_query: "VkPhysicalDeviceRayQueryFeaturesKHR",
};

export type Properties = Output<"VkPhysicalDeviceProperties"> &
  Output<"VkPhysicalDeviceFloatControlsProperties"> &
  Output<"VkPhysicalDeviceSubgroupProperties"> &
  Output<"VkPhysicalDeviceSubgroupSizeControlProperties">;

/** What a logical device is made with. */
export interface Enabled {
  extensions: ReadonlySet<string>;
  features: ReadonlySet<string>;
}

/** A physical device, with all the extensions that it offers and those of its features that we know. */
export interface Adapter extends Enabled {
  handle: Handle;
  properties: Properties;
}

/** The first device whose name contains `wanted`, a real GPU before a software one. */
export function chooseAdapter(vulkan: Vulkan, wanted = ""): Adapter {
  const kinds = [VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU];
  const devices = vulkan
    .list("vkEnumeratePhysicalDevices", vulkan.instance)
    .map((handle) => ({ handle, ...vulkan.get("vkGetPhysicalDeviceProperties", handle) }))
    .filter(({ apiVersion }) => apiVersion >= API_VERSION_1_3)
    .sort((a, b) => kinds.indexOf(b.deviceType) - kinds.indexOf(a.deviceType));
  const chosen = devices.find(({ deviceName }) => deviceName.toLowerCase().includes(wanted.toLowerCase()));
  if (chosen) return readAdapter(vulkan, chosen.handle);
  const names = devices.map(({ deviceName }) => deviceName).join(", ");
  throw noDriver(names ? `no device is called "${wanted}" among ${names}` : "no driver offers such a device");
}

function readAdapter(vulkan: Vulkan, handle: Handle): Adapter {
  const extensions = new Set(
    vulkan
      .list("vkEnumerateDeviceExtensionProperties", handle, null)
      .map(({ extensionName }) => extensionName)
      .filter((name) => vulkan.validation?.knows(name) ?? true),
  );

  const features = new Chain(vulkan, featureStructs(extensions));
  const featureChain = vulkan.pack("VkPhysicalDeviceFeatures2", { pNext: features.head });
  vulkan.call("vkGetPhysicalDeviceFeatures2", handle, featureChain);
  const offered = { ...unpack("VkPhysicalDeviceFeatures2", featureChain).features, ...features.read() };

  const more = new Chain(vulkan, [
    "VkPhysicalDeviceFloatControlsProperties",
    "VkPhysicalDeviceSubgroupProperties",
    "VkPhysicalDeviceSubgroupSizeControlProperties",
  ]);
  const propertyChain = vulkan.pack("VkPhysicalDeviceProperties2", { pNext: more.head });
  vulkan.call("vkGetPhysicalDeviceProperties2", handle, propertyChain);
  return {
    handle,
    properties: { ...unpack("VkPhysicalDeviceProperties2", propertyChain).properties, ...more.read() } as Properties,
    extensions,
    features: new Set(Object.entries(offered).flatMap(([name, value]) => (value === 1 ? [name] : []))),
  };
}

function featureStructs(extensions: ReadonlySet<string>): StructName[] {
  return [...CORE_STRUCTS, ...[...extensions].flatMap((name) => EXTENSIONS[name] ?? [])];
}

/** All of a device that we can use. */
export function everything({ extensions, features }: Adapter): Enabled {
  return { extensions: new Set(Object.keys(EXTENSIONS).filter((name) => extensions.has(name))), features };
}

/** The chain of structs that asks `vkCreateDevice` for just these features. */
export function featureChain(vulkan: Vulkan, { extensions, features }: Enabled): Uint8Array {
  const chain = new Chain(vulkan, featureStructs(extensions), features);
  return vulkan.pack("VkPhysicalDeviceFeatures2", {
    pNext: chain.head,
    features: trueFields("VkPhysicalDeviceFeatures", features),
  });
}

function trueFields(type: StructName, names: ReadonlySet<string>): Record<string, true> {
  return Object.fromEntries(
    Object.keys(STRUCTS[type].fields).flatMap((name) => (names.has(name) ? [[name, true]] : [])),
  );
}

/** Structs linked through `pNext`, with the named fields true, or for a driver to fill. */
class Chain {
  head: Uint8Array | null = null;
  private readonly links: [StructName, Uint8Array][] = [];

  constructor(vulkan: Vulkan, types: readonly StructName[], names: ReadonlySet<string> = new Set()) {
    for (const type of types) {
      this.head = vulkan.pack(type as "VkPhysicalDeviceFeatures2", { ...trueFields(type, names), pNext: this.head });
      this.links.push([type, this.head]);
    }
  }

  /** The fields of all the structs together. */
  read(): Record<string, unknown> {
    return Object.assign({}, ...this.links.map(([type, bytes]) => unpack(type, bytes)));
  }
}
