/** Khronos's validation layer: how an instance is made with it, and what becomes of its messages. */

import type * as Koffi from "koffi";
import { bug, unsupported } from "../../support/errors.js";
import * as vk from "./abi.js";
import type { Vulkan } from "./binding.js";
import { type Input, sizeOf, unpack } from "./structs.js";

const LAYER = "VK_LAYER_KHRONOS_validation";

/** The first release of the layer that knows each extension which Debian 12's does not. */
const KNOWN_SINCE: Readonly<Record<string, number>> = {
  VK_KHR_shader_maximal_reconvergence: (1 << 22) | (3 << 12) | 277,
};

/** What one stage's outputs and the next one's inputs have to do with each other. Stages are compiled apart. */
const BETWEEN_STAGES =
  /shader writes to output location \S+ which is not consumed by|shader consumes input location \S+ which is not written by/;

const SEVERITIES =
  vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
const KINDS = vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | vk.VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT;

export class Validation {
  /** What `vkCreateInstance` takes to load the layer. */
  readonly instanceInfo: Input<"VkInstanceCreateInfo">;
  private readonly version: number;
  private readonly messages: string[] = [];

  constructor(
    private readonly vulkan: Vulkan,
    private readonly koffi: typeof Koffi,
  ) {
    const layer = vulkan.list("vkEnumerateInstanceLayerProperties").find(({ layerName }) => layerName === LAYER);
    if (layer === undefined) {
      throw unsupported("Khronos's validation layer is not installed", {
        advice: "Install vulkan-validationlayers or the Vulkan SDK, or leave out --validate.",
      });
    }
    this.version = layer.specVersion;
    // With its cache, the layer would write a file of its own and skip the shaders that it has seen.
    const pDisabledValidationFeatures = [vk.VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT];
    this.instanceInfo = {
      pNext: vulkan.pack("VkValidationFeaturesEXT", { pDisabledValidationFeatures }),
      ppEnabledLayerNames: [LAYER],
      ppEnabledExtensionNames: ["VK_EXT_debug_utils", "VK_EXT_validation_features"],
    };
  }

  /** Starts to collect the instance's messages. Returns what ends that. */
  listen(): () => void {
    const { vulkan, koffi } = this;
    const signature = koffi.pointer(koffi.proto("uint32_t", ["uint32_t", "uint32_t", "void *", "void *"]));
    const callback = koffi.register((_: number, __: number, data: bigint) => Number(this.receive(data)), signature);
    const info = { messageSeverity: SEVERITIES, messageType: KINDS, pfnUserCallback: callback };
    const messenger = vulkan.get("vkCreateDebugUtilsMessengerEXT", vulkan.instance, info, null);
    return () => {
      vulkan.call("vkDestroyDebugUtilsMessengerEXT", vulkan.instance, messenger, null);
      koffi.unregister(callback);
    };
  }

  knows(extension: string): boolean {
    return this.version >= (KNOWN_SINCE[extension] ?? 0);
  }

  /** Throws what the layer has said since the last time. */
  check(command: string): void {
    if (this.messages.length === 0) return;
    throw bug(`the validation layer objects to ${command}: ${this.messages.splice(0).join("\n")}`);
  }

  /** Returns whether the call is to be kept from the driver. */
  private receive(address: bigint): boolean {
    const type = "VkDebugUtilsMessengerCallbackDataEXT";
    const { pMessage } = unpack(type, this.vulkan.view(address, sizeOf(type)));
    const message: string = this.koffi.decode(pMessage, "char", -1);
    if (BETWEEN_STAGES.test(message)) return false;
    this.messages.push(message.replace(/ Object 0: .*? \| MessageID = \w+ \|/s, ""));
    return true;
  }
}
