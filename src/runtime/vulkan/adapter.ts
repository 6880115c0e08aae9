/** Chooses a physical device, and reads what it offers. */
import { VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU } from "./abi.js";
import { API_VERSION_1_3, type Handle, noDriver, type Vulkan } from "./binding.js";
import { type Output, type StructName, unpack } from "./structs.js";

const CORE_FEATURES: readonly StructName[] = [
  "VkPhysicalDeviceVulkan11Features",
  "VkPhysicalDeviceVulkan12Features",
  "VkPhysicalDeviceVulkan13Features",
];

/** The extensions that are enabled where they are offered, each with the struct of its features. */
const EXTENSIONS: Record<string, StructName | undefined> = {
  VK_EXT_robustness2: "VkPhysicalDeviceRobustness2FeaturesEXT",
  VK_EXT_depth_clip_control: "VkPhysicalDeviceDepthClipControlFeaturesEXT",
  VK_EXT_provoking_vertex: "VkPhysicalDeviceProvokingVertexFeaturesEXT",
  VK_EXT_shader_atomic_float: "VkPhysicalDeviceShaderAtomicFloatFeaturesEXT",
  VK_EXT_shader_atomic_float2: "VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT",
  VK_EXT_shader_image_atomic_int64: "VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT",
  VK_EXT_shader_stencil_export: undefined,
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

export interface Adapter {
  handle: Handle;
  properties: Properties;
  extensions: string[];
  /** Every feature that it offers, by name. All of them get enabled. */
  features: ReadonlySet<string>;
  /** The same as a chain of structs, for vkCreateDevice. */
  featureChain: Uint8Array;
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
  const extensions = vulkan
    .list("vkEnumerateDeviceExtensionProperties", handle, null)
    .map(({ extensionName }) => extensionName)
    .filter((name) => name in EXTENSIONS);

  const features = new Chain(vulkan, [...CORE_FEATURES, ...extensions.flatMap((name) => EXTENSIONS[name] ?? [])]);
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
    featureChain,
  };
}

/** Structs linked through `pNext`, for a driver to fill. */
class Chain {
  head: Uint8Array | null = null;
  private readonly links: [StructName, Uint8Array][] = [];

  constructor(vulkan: Vulkan, types: readonly StructName[]) {
    for (const type of types) {
      this.head = vulkan.pack(type as "VkPhysicalDeviceFeatures2", { pNext: this.head });
      this.links.push([type, this.head]);
    }
  }

  /** The fields of all the structs together. */
  read(): Record<string, unknown> {
    return Object.assign({}, ...this.links.map(([type, bytes]) => unpack(type, bytes)));
  }
}
