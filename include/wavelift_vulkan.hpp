// The kit's helpers for Vulkan 1.3. They call only what `vkGetInstanceProcAddr` gives, so any loader will do.
// SPDX-License-Identifier: MIT
//
//   wavelift::vulkan::Device gpu(vkGetInstanceProcAddr, instance, physical);
//   gpu.enable(device_info);
//   vkCreateDevice(physical, &device_info, nullptr, &device);
//   gpu.measure(device, queue, family);
//   wavelift::Cache cache({{"wavelift", "serve"}, "shaders", gpu.host()});
#pragma once

#include "wavelift/vulkan_bindings.hpp"
#include "wavelift/vulkan_device.hpp"
