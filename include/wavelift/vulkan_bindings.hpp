// From modules and their bindings to Vulkan's layouts, images and views.
// SPDX-License-Identifier: MIT
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "../wavelift.h"

namespace wavelift::vulkan {

// Zeros but for its type.
template <class Struct>
Struct blank(VkStructureType type) {
  Struct made{};
  made.sType = type;
  return made;
}

inline VkShaderStageFlagBits stage_bit(const wavelift_module& module) {
  if (module.stage == WAVELIFT_COMPUTE) return VK_SHADER_STAGE_COMPUTE_BIT;
  return static_cast<VkShaderStageFlagBits>(VK_SHADER_STAGE_VERTEX_BIT << (module.stage - WAVELIFT_VERTEX));
}

inline VkDescriptorType descriptor_type(const wavelift_binding& binding) {
  const bool is_buffer = binding.shape == WAVELIFT_TEXEL_BUFFER;
  switch (binding.type) {
    case WAVELIFT_STORAGE_BUFFER: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case WAVELIFT_UNIFORM_BUFFER: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case WAVELIFT_SAMPLED_IMAGE:
      return is_buffer ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    case WAVELIFT_STORAGE_IMAGE:
      return is_buffer ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    default: return VK_DESCRIPTOR_TYPE_SAMPLER;
  }
}

// What a pipeline's layout is made of. Modules that were compiled apart must have been given slots apart.
struct Layout {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
  std::vector<VkPushConstantRange> push_ranges;

  Layout() = default;
  explicit Layout(const wavelift_variant& variant) {
    for (std::uint32_t i = 0; i < variant.module_count; ++i) add(variant.modules[i]);
  }

  void add(const wavelift_module& module) {
    const VkShaderStageFlags stage = stage_bit(module);
    const auto pushed = static_cast<std::uint32_t>(module.push_constants.size);
    if (pushed > 0) push_ranges.push_back({stage, module.push_offset, pushed});
    for (const wavelift_binding* binding = module.bindings; binding != module.bindings + module.binding_count;
         ++binding) {
      if (binding->type == WAVELIFT_VERTEX_BUFFER) continue;
      if (sets.size() <= binding->set) sets.resize(std::size_t{binding->set} + 1);
      sets[binding->set].push_back({binding->binding, descriptor_type(*binding), binding->count, stage, nullptr});
    }
  }

  // It points into this layout.
  VkDescriptorSetLayoutCreateInfo set_info(std::size_t set) const {
    const auto count = static_cast<std::uint32_t>(sets[set].size());
    return {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, sets[set].data()};
  }

  // Likewise. There is a handle for each of `sets`.
  VkPipelineLayoutCreateInfo pipeline_info(const VkDescriptorSetLayout* handles) const {
    const auto set_count = static_cast<std::uint32_t>(sets.size()),
               range_count = static_cast<std::uint32_t>(push_ranges.size());
    return {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, set_count, handles, range_count, push_ranges.data()};
  }
};

inline VkShaderModuleCreateInfo module_info(const wavelift_module& module) {
  const auto* const words = static_cast<const std::uint32_t*>(module.code.data);
  return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, module.code.size, words};
}

// The format of the image that holds the guest's texels. It is undefined where Vulkan has none, and the host must
// convert them.
inline VkFormat image_format(const wavelift_binding& binding, const wavelift_image& image) {
  // Only depth formats can be compared with. These hold the same bits.
  if (binding.flags & WAVELIFT_DEPTH && image.format == VK_FORMAT_R32_SFLOAT) return VK_FORMAT_D32_SFLOAT;
  if (binding.flags & WAVELIFT_DEPTH && image.format == VK_FORMAT_R16_UNORM) return VK_FORMAT_D16_UNORM;
  return image.format & WAVELIFT_GUEST_FORMAT ? VK_FORMAT_UNDEFINED : static_cast<VkFormat>(image.format);
}

inline VkFormat view_format(const wavelift_binding& binding, const wavelift_image& image) {
  return binding.format != 0 ? static_cast<VkFormat>(binding.format) : image_format(binding, image);
}

// The least image that the view below can be made of. The hardware lets code see an image in any shape, so the
// binding's decides.
inline VkImageCreateInfo image_info(const wavelift_binding& binding, const wavelift_image& image) {
  const bool is_line = binding.shape == WAVELIFT_1D || binding.shape == WAVELIFT_1D_ARRAY,
             is_deep = binding.shape == WAVELIFT_3D;
  const bool is_cube = binding.shape == WAVELIFT_CUBE || binding.shape == WAVELIFT_CUBE_ARRAY;
  auto info = blank<VkImageCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO);
  info.format = image_format(binding, image);
  if (is_cube) info.flags |= VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
  if (view_format(binding, image) != info.format)
    info.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  info.imageType = is_line ? VK_IMAGE_TYPE_1D : is_deep ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
  info.extent = {image.width, is_line ? 1 : image.height, is_deep ? image.depth : 1};
  // A descriptor may name more levels than its size has, or a last one before its first.
  const std::uint32_t last = image.base_level + (static_cast<std::int32_t>(image.levels) > 0 ? image.levels - 1 : 0);
  const std::uint32_t longest = info.extent.width | info.extent.height | info.extent.depth;
  for (info.mipLevels = 1; info.mipLevels <= last && longest >> info.mipLevels != 0;) ++info.mipLevels;
  const auto layers = static_cast<std::uint32_t>((std::max)(static_cast<std::int32_t>(image.layers), is_cube ? 6 : 1));
  info.arrayLayers = is_deep ? 1 : image.base_layer + layers;
  info.samples = static_cast<VkSampleCountFlagBits>(image.samples);
  info.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
               (binding.type == WAVELIFT_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT);
  return info;
}

// The part of an image that its descriptor shows, in the shape and format that the shader declares.
inline VkImageViewCreateInfo view_info(const wavelift_binding& binding, const wavelift_image& image, VkImage handle) {
  constexpr VkImageViewType types[] = {
      VK_IMAGE_VIEW_TYPE_1D,       VK_IMAGE_VIEW_TYPE_2D,       VK_IMAGE_VIEW_TYPE_3D,         VK_IMAGE_VIEW_TYPE_CUBE,
      VK_IMAGE_VIEW_TYPE_1D_ARRAY, VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, VK_IMAGE_VIEW_TYPE_2D,
      VK_IMAGE_VIEW_TYPE_2D_ARRAY, VK_IMAGE_VIEW_TYPE_1D};
  const VkImageCreateInfo whole = image_info(binding, image);
  const bool is_storage = binding.type == WAVELIFT_STORAGE_IMAGE;
  auto info = blank<VkImageViewCreateInfo>(VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO);
  info.image = handle;
  info.viewType = types[binding.shape];
  info.format = view_format(binding, image);
  const auto source = [&](int channel) { return static_cast<VkComponentSwizzle>(image.swizzle[channel]); };
  if (!is_storage) info.components = {source(0), source(1), source(2), source(3)};

  VkImageSubresourceRange& part = info.subresourceRange;
  const bool is_depth = info.format >= VK_FORMAT_D16_UNORM && info.format <= VK_FORMAT_D32_SFLOAT;
  part.aspectMask = is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  part.baseMipLevel = (std::min)(image.base_level + binding.level, whole.mipLevels - 1);
  part.levelCount = is_storage ? 1 : whole.mipLevels - part.baseMipLevel;
  part.baseArrayLayer = binding.shape == WAVELIFT_3D ? 0 : image.base_layer;
  const std::uint32_t layers = whole.arrayLayers - part.baseArrayLayer;
  const bool is_array = info.viewType == VK_IMAGE_VIEW_TYPE_1D_ARRAY || info.viewType == VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  part.layerCount = is_array                               ? layers
                    : binding.shape == WAVELIFT_CUBE_ARRAY ? layers / 6 * 6
                    : binding.shape == WAVELIFT_CUBE       ? 6
                                                           : 1;
  return info;
}

// For a binding whose shape is WAVELIFT_TEXEL_BUFFER. `offset` and `size` are where the image's texels lie in the
// buffer.
inline VkBufferViewCreateInfo texel_view_info(const wavelift_binding& binding, const wavelift_image& image,
                                              VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
  return {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer, view_format(binding, image), offset, size};
}

}  // namespace wavelift::vulkan
