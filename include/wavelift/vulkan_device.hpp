// What a device offers to shaders: its profile, the features to enable, and the stages and samplers that depend on
// them. SPDX-License-Identifier: MIT
#pragma once

#include <cstring>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include "vulkan_bindings.hpp"
#include "vulkan_tables.hpp"

#define WAVELIFT_VK(name) reinterpret_cast<PFN_##name>(load_(instance_, #name))

namespace wavelift::vulkan {

// A create-info with the structure that its `pNext` may point to, and so not to be copied.
template <class Info, class Next>
struct Chained {
  Info info;
  Next next;

  Chained(Info made, Next more, bool is_linked) : info(made), next(more) { info.pNext = is_linked ? &next : nullptr; }
  Chained(const Chained&) = delete;
};

// `infos` point into `sizes`, so it may be moved and not copied.
struct Stages {
  std::vector<VkDescriptorSetLayout> set_layouts;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::vector<VkPipelineShaderStageCreateInfo> infos;
  std::vector<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo> sizes;

  Stages() = default;
  Stages(Stages&&) = default;
  Stages& operator=(Stages&&) = default;
};

class Device {
public:
  // `without` names features and extensions to treat as absent, such as those that the host will not enable.
  Device(PFN_vkGetInstanceProcAddr load, VkInstance instance, VkPhysicalDevice physical,
         const std::set<std::string>& without = {})
      : load_(load), instance_(instance), physical_(physical) {
    WAVELIFT_VK(vkGetPhysicalDeviceProperties)(physical, &properties_);
    if (properties_.apiVersion < VK_API_VERSION_1_3) throw std::runtime_error("wavelift's shaders need Vulkan 1.3");
    Flags controls{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, &subgroups_, {}};
    subgroups_.pNext = &sizes_;
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &controls, {}};
    WAVELIFT_VK(vkGetPhysicalDeviceProperties2)(physical, &properties);
    std::copy_n(controls.flags, 2, independences_);
    keep_wanted(tables::float_controls, controls, without);

    std::uint32_t count = 0;
    WAVELIFT_VK(vkEnumerateDeviceExtensionProperties)(physical, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> listed(count);
    WAVELIFT_VK(vkEnumerateDeviceExtensionProperties)(physical, nullptr, &count, listed.data());
    const auto is_offered = [&](const std::string& name) {
      const auto is_it = [&](const VkExtensionProperties& each) { return name == each.extensionName; };
      return without.count(name) == 0 && std::any_of(listed.begin(), listed.end(), is_it);
    };
    for (const tables::Group& group : tables::groups) {
      const std::vector<std::string> extensions = words_of(group.extensions);
      if (!std::all_of(extensions.begin(), extensions.end(), is_offered)) continue;
      offered_.insert(extensions.begin(), extensions.end());
      extensions_.insert(extensions.begin(), extensions.end());
      if (group.type != 0) read_features(group, without);
    }
    offered_.insert({"aliasedBindings", "alphaToCoverage"});
    // lavapipe counts a subgroup's barrier as one of the workgroup's.
    if (std::strncmp(properties_.deviceName, "llvmpipe", 8) == 0) offered_.insert("lockStepSubgroups");
  }

  // A Vulkan feature, a float control or an extension, which `enable` asks for if it is there.
  bool has(const std::string& name) const { return offered_.count(name) != 0; }

  // Adds all that the profile promises to what the host enables. It sets flags in the structures of `pNext`, which must
  // hold Vulkan 1.1 to 1.3's features in their VkPhysicalDeviceVulkan1xFeatures. Afterwards `info` points into this
  // object.
  void enable(VkDeviceCreateInfo& info) {
    linked_ = features_;
    if (info.pEnabledFeatures) merge(info.pEnabledFeatures, linked_[0].flags.flags, linked_[0].count);
    info.pEnabledFeatures = nullptr;
    for (auto& [ours, count] : linked_) {
      auto* theirs = static_cast<VkBaseOutStructure*>(const_cast<void*>(info.pNext));
      while (theirs && theirs->sType != ours.sType) theirs = theirs->pNext;
      if (theirs) merge(ours.flags, theirs + 1, count);
      else ours.pNext = const_cast<void*>(info.pNext), info.pNext = &ours;
    }
    extensions_.insert(info.ppEnabledExtensionNames, info.ppEnabledExtensionNames + info.enabledExtensionCount);
    extension_names_.clear();
    for (const std::string& name : extensions_) extension_names_.push_back(name.c_str());
    info.enabledExtensionCount = static_cast<std::uint32_t>(extension_names_.size());
    info.ppEnabledExtensionNames = extension_names_.data();
  }

  // Runs one small shader, and waits for it, to learn what the device does with floats where Vulkan leaves it free.
  // Without this the profile promises none of that, and shaders are as exact but slower.
  void measure(VkDevice device, VkQueue queue, std::uint32_t family) {
    const std::vector<std::uint32_t> results = run_probes(device, queue, family);
    std::set<std::string> failed;
    for (std::size_t i = 0; i < std::size(tables::probes); ++i) {
      offered_.insert(tables::probes[i].feature);
      if (results[tables::probe_stride * i] != tables::probes[i].bits) failed.insert(tables::probes[i].feature);
    }
    for (const std::string& name : failed) offered_.erase(name);
  }

  // JSON, as `wavelift profile` gives it.
  std::string profile() const {
    const VkPhysicalDeviceLimits& limits = properties_.limits;
    const std::vector<std::string> independences = words_of("32-bit-only all none");
    std::string features, others, all;
    for (const tables::Feature& feature : tables::features)
      add(features, feature.name, has_all(feature.parts) ? "true" : "false");
    tables::each_limit(limits, [&](const char* name, auto value) { add(others, name, std::to_string(value)); });
    add(all, "subgroupSize", std::to_string(subgroups_.subgroupSize));
    add(all, "subgroupOperations",
        set_bits(subgroups_.supportedOperations,
                 "basic vote arithmetic ballot shuffle shuffleRelative clustered quad"));
    add(all, "subgroupStages",
        set_bits(subgroups_.supportedStages, "vertex tess-control tess-evaluation geometry fragment compute"));
    add(all, "denormBehaviorIndependence", '"' + independences.at(independences_[0]) + '"');
    add(all, "roundingModeIndependence", '"' + independences.at(independences_[1]) + '"');
    add(all, "features", '{' + features + '}');
    add(all, "storageBufferAlignment", std::to_string(limits.minStorageBufferOffsetAlignment));
    add(all, "uniformBufferAlignment", std::to_string(limits.minUniformBufferOffsetAlignment));
    add(all, "uniformBufferBytes", std::to_string((std::min)(limits.maxUniformBufferRange, 65536u)));
    add(all, "sharedBytes", std::to_string(limits.maxComputeSharedMemorySize));
    add(all, "targetFormats", formats_where(tables::all_formats, VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, true));
    add(all, "missingFormats", formats_where(tables::sampled_formats, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, false));
    add(all, "missingStorageFormats",
        formats_where(tables::storage_formats, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, false));
    add(all, "limits", '{' + others + '}');
    return '{' + all + '}';
  }

  // For CacheOptions. `more` holds other settings, as the members of a JSON object.
  std::string host(const std::string& more = "") const {
    return "{\"profile\":" + profile() + (more.empty() ? "" : ",") + more + '}';
  }

  // With the size of subgroup that the module needs. It points into the module.
  Chained<VkPipelineShaderStageCreateInfo, VkPipelineShaderStageRequiredSubgroupSizeCreateInfo> stage_info(
      const wavelift_module& module, VkShaderModule handle) const {
    const VkShaderStageFlagBits stage = stage_bit(module);
    const VkFlags flags =
        module.needs & WAVELIFT_FULL_SUBGROUPS ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0;
    // A pipeline that pins no size gets the usual one, and is spared the limit on the subgroups of a pinned workgroup.
    const bool has_choice =
        sizes_.minSubgroupSize != sizes_.maxSubgroupSize && (sizes_.requiredSubgroupSizeStages & stage) != 0;
    return {{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, flags, stage, handle, module.entry, nullptr},
            {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, module.subgroup_size},
            has_choice && module.subgroup_size != 0};
  }

  // Makes all of a variant's pipeline that is not fixed-function state.
  Stages make_stages(VkDevice device, const wavelift_variant& variant) const {
    Stages made;
    try {
      const Layout layout(variant);
      for (std::size_t set = 0; set < layout.sets.size(); ++set) {
        const VkDescriptorSetLayoutCreateInfo info = layout.set_info(set);
        check(WAVELIFT_VK(vkCreateDescriptorSetLayout)(device, &info, nullptr, &made.set_layouts.emplace_back()));
      }
      const VkPipelineLayoutCreateInfo info = layout.pipeline_info(made.set_layouts.data());
      check(WAVELIFT_VK(vkCreatePipelineLayout)(device, &info, nullptr, &made.layout));
      made.sizes.reserve(variant.module_count);
      for (std::uint32_t i = 0; i < variant.module_count; ++i) {
        const VkShaderModuleCreateInfo code = module_info(variant.modules[i]);
        const auto stage = stage_info(variant.modules[i], VK_NULL_HANDLE);
        VkPipelineShaderStageCreateInfo& kept = made.infos.emplace_back(stage.info);
        if (kept.pNext) kept.pNext = &made.sizes.emplace_back(stage.next);
        check(WAVELIFT_VK(vkCreateShaderModule)(device, &code, nullptr, &kept.module));
      }
    } catch (...) {
      destroy(device, made);
      throw;
    }
    return made;
  }

  void destroy(VkDevice device, Stages& stages) const {
    for (const auto& info : stages.infos) WAVELIFT_VK(vkDestroyShaderModule)(device, info.module, nullptr);
    WAVELIFT_VK(vkDestroyPipelineLayout)(device, stages.layout, nullptr);
    for (const auto set : stages.set_layouts) WAVELIFT_VK(vkDestroyDescriptorSetLayout)(device, set, nullptr);
    stages = {};
  }

  // Whether `sampler_info` gives the guest's border. A device without customBorderColors has only black and white.
  bool has_border_of(const wavelift_sampler& sampler) const {
    const bool is_used =
        std::count(sampler.wrap, sampler.wrap + 3, std::uint32_t{VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER}) > 0;
    return !is_used || sampler.border <= WAVELIFT_OPAQUE_WHITE ||
           (sampler.border == WAVELIFT_CUSTOM_BORDER && has_custom_borders());
  }

  // Throws where the border cannot be had. A host that prefers a wrong colour there changes `border` first.
  Chained<VkSamplerCreateInfo, VkSamplerCustomBorderColorCreateInfoEXT> sampler_info(
      const wavelift_sampler& sampler) const {
    if (!has_border_of(sampler)) {
      throw std::runtime_error(sampler.border == WAVELIFT_CUSTOM_BORDER
                                   ? "the sampler's border needs customBorderColors"
                                   : "the sampler's border needs WAVELIFT_BORDER_COLORS in the draw");
    }
    const VkPhysicalDeviceLimits& limits = properties_.limits;
    const auto wrap = [&](int axis) { return static_cast<VkSamplerAddressMode>(sampler.wrap[axis]); };
    auto info = blank<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
    info.magFilter = sampler.mag_linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    info.minFilter = sampler.min_linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    info.mipmapMode = sampler.mip_linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST;
    info.addressModeU = wrap(0), info.addressModeV = wrap(1), info.addressModeW = wrap(2);
    info.mipLodBias = std::clamp(sampler.lod_bias, -limits.maxSamplerLodBias, limits.maxSamplerLodBias);
    info.maxAnisotropy = (std::min)(static_cast<float>(sampler.max_anisotropy), limits.maxSamplerAnisotropy);
    info.anisotropyEnable = info.maxAnisotropy > 1 && has("samplerAnisotropy");
    info.compareEnable = sampler.compares;
    info.compareOp = static_cast<VkCompareOp>(sampler.compare);
    info.minLod = (std::min)(sampler.min_lod, sampler.max_lod);
    info.maxLod = sampler.max_lod;
    // A device has only so many samplers with a colour of their own.
    const bool is_custom =
        sampler.border == WAVELIFT_CUSTOM_BORDER && has_custom_borders() &&
        std::count(sampler.wrap, sampler.wrap + 3, std::uint32_t{VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER}) > 0;
    const std::uint32_t plain = sampler.border <= WAVELIFT_OPAQUE_WHITE ? 2 * sampler.border : 0;
    info.borderColor = static_cast<VkBorderColor>(
        (is_custom ? std::uint32_t{VK_BORDER_COLOR_FLOAT_CUSTOM_EXT} : plain) + sampler.integer_border);
    auto color =
        blank<VkSamplerCustomBorderColorCreateInfoEXT>(VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
    std::copy_n(sampler.border_color, 4, color.customBorderColor.uint32);
    return {info, color, is_custom};
  }

private:
  // The shape of every structure of features.
  struct Flags {
    VkStructureType sType;
    void* pNext;
    VkBool32 flags[64];
  };

  struct Features {
    Flags flags;
    std::size_t count;
  };

  static void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("Vulkan failed with VkResult " + std::to_string(result));
  }

  static std::vector<std::string> words_of(std::string_view text) {
    std::vector<std::string> words;
    for (std::size_t start = 0, end; start < text.size(); start = end + 1) {
      end = (std::min)(text.find(' ', start), text.size());
      words.emplace_back(text.substr(start, end - start));
    }
    return words;
  }

  static void add(std::string& members, const char* name, const std::string& json) {
    members += (members.empty() ? "\"" : ",\"") + std::string(name) + "\":" + json;
  }

  static std::string set_bits(VkFlags bits, std::string_view names) {
    std::string list;
    for (const std::string& name : words_of(names)) {
      if (bits & 1) list += (list.empty() ? "\"" : ",\"") + name + '"';
      bits >>= 1;
    }
    return '[' + list + ']';
  }

  static void merge(const void* from, void* into, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) static_cast<VkBool32*>(into)[i] |= static_cast<const VkBool32*>(from)[i];
  }

  template <std::size_t count>
  std::string formats_where(const tables::Format (&formats)[count], VkFormatFeatureFlags use, bool is_offered) const {
    std::string list;
    for (const auto& [name, format] : formats) {
      VkFormatProperties found;
      WAVELIFT_VK(vkGetPhysicalDeviceFormatProperties)(physical_, format, &found);
      if (((found.optimalTilingFeatures & use) != 0) == is_offered)
        list += (list.empty() ? "\"" : ",\"") + std::string(name) + '"';
    }
    return '[' + list + ']';
  }

  bool has_all(std::string_view names) const {
    const std::vector<std::string> parts = words_of(names);
    return std::all_of(parts.begin(), parts.end(), [&](const std::string& part) { return has(part); });
  }

  bool has_custom_borders() const { return has_all("customBorderColors customBorderColorWithoutFormat"); }

  // Clears the flags that wavelift has no use for, and notes the others. Gives the number of members.
  std::size_t keep_wanted(const char* members, Flags& found, const std::set<std::string>& without) {
    const std::vector<std::string> names = words_of(members);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == "-" || without.count(names[i]) != 0) found.flags[i] = VK_FALSE;
      if (found.flags[i]) offered_.insert(names[i]);
    }
    return names.size();
  }

  void read_features(const tables::Group& group, const std::set<std::string>& without) {
    Flags found{static_cast<VkStructureType>(group.type), nullptr, {}};
    const bool is_head = found.sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, is_head ? nullptr : &found, {}};
    WAVELIFT_VK(vkGetPhysicalDeviceFeatures2)(physical_, &head);
    if (is_head) std::memcpy(found.flags, &head.features, sizeof head.features);
    const std::size_t count = keep_wanted(group.members, found, without);
    features_.push_back({found, count});
  }

  std::vector<std::uint32_t> run_probes(VkDevice device, VkQueue queue, std::uint32_t family) const {
    struct Cleanups : std::vector<std::function<void()>> {
      ~Cleanups() {
        std::for_each(rbegin(), rend(), [](const auto& cleanup) { cleanup(); });
      }
    } cleanups;
    const auto make = [&](auto create, auto end, const auto& info, auto& handle) {
      check(create(device, &info, nullptr, &handle));
      cleanups.push_back([=] { end(device, handle, nullptr); });
    };
#define WAVELIFT_MAKE(Kind, name, ...) \
  Vk##Kind name;                       \
  make(WAVELIFT_VK(vkCreate##Kind), WAVELIFT_VK(vkDestroy##Kind), Vk##Kind##CreateInfo{__VA_ARGS__}, name)

    constexpr VkDeviceSize size = sizeof tables::probe_operands;
    WAVELIFT_MAKE(Buffer, buffer, VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, size,
                  VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, VK_SHARING_MODE_EXCLUSIVE, 0, nullptr);
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    WAVELIFT_VK(vkGetBufferMemoryRequirements)(device, buffer, &needs);
    WAVELIFT_VK(vkGetPhysicalDeviceMemoryProperties)(physical_, &kinds);
    constexpr VkFlags visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, 0};
    // Vulkan promises that a buffer has such a kind.
    for (auto& at = allocation.memoryTypeIndex;
         !(needs.memoryTypeBits >> at & 1) || (kinds.memoryTypes[at].propertyFlags & visible) != visible;)
      ++at;
    VkDeviceMemory memory;
    make(WAVELIFT_VK(vkAllocateMemory), WAVELIFT_VK(vkFreeMemory), allocation, memory);
    void* mapped;
    check(WAVELIFT_VK(vkBindBufferMemory)(device, buffer, memory, 0));
    check(WAVELIFT_VK(vkMapMemory)(device, memory, 0, size, 0, &mapped));
    std::memcpy(mapped, tables::probe_operands, size);

    const bool keeps = has_all("shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 "
                               "shaderSignedZeroInfNanPreserveFloat64");
    const VkDescriptorSetLayoutBinding slot{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                                            nullptr};
    const VkDescriptorPoolSize room{slot.descriptorType, 1};
    WAVELIFT_MAKE(ShaderModule, shader, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                  keeps ? sizeof tables::probe_shader_keeping_specials : sizeof tables::probe_shader,
                  keeps ? tables::probe_shader_keeping_specials : tables::probe_shader);
    WAVELIFT_MAKE(DescriptorSetLayout, set_layout, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1,
                  &slot);
    WAVELIFT_MAKE(PipelineLayout, layout, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 0,
                  nullptr);
    WAVELIFT_MAKE(DescriptorPool, sets, VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &room);
    WAVELIFT_MAKE(CommandPool, pool, VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family);
#undef WAVELIFT_MAKE
    auto compute = blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    compute.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                     nullptr,
                     0,
                     VK_SHADER_STAGE_COMPUTE_BIT,
                     shader,
                     "main",
                     nullptr};
    compute.layout = layout;
    VkPipeline pipeline;
    check(WAVELIFT_VK(vkCreateComputePipelines)(device, VK_NULL_HANDLE, 1, &compute, nullptr, &pipeline));
    cleanups.push_back([=, end = WAVELIFT_VK(vkDestroyPipeline)] { end(device, pipeline, nullptr); });

    const VkDescriptorSetAllocateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, sets, 1,
                                               &set_layout};
    VkDescriptorSet set;
    check(WAVELIFT_VK(vkAllocateDescriptorSets)(device, &set_info, &set));
    const VkDescriptorBufferInfo range{buffer, 0, size};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, slot.descriptorType, nullptr, &range, nullptr};
    WAVELIFT_VK(vkUpdateDescriptorSets)(device, 1, &write, 0, nullptr);

    const VkCommandBufferAllocateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                                    VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    const auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                  VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer commands;
    check(WAVELIFT_VK(vkAllocateCommandBuffers)(device, &commands_info, &commands));
    check(WAVELIFT_VK(vkBeginCommandBuffer)(commands, &begin));
    WAVELIFT_VK(vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    WAVELIFT_VK(vkCmdBindDescriptorSets)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
    WAVELIFT_VK(vkCmdDispatch)(commands, 1, 1, 1);
    WAVELIFT_VK(vkCmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                                      &to_host, 0, nullptr, 0, nullptr);
    check(WAVELIFT_VK(vkEndCommandBuffer)(commands));
    const VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands, 0, nullptr};
    check(WAVELIFT_VK(vkQueueSubmit)(queue, 1, &submit, VK_NULL_HANDLE));
    check(WAVELIFT_VK(vkQueueWaitIdle)(queue));
    return {static_cast<std::uint32_t*>(mapped), static_cast<std::uint32_t*>(mapped) + size / 4};
  }

  PFN_vkGetInstanceProcAddr load_;
  VkInstance instance_;
  VkPhysicalDevice physical_;
  VkPhysicalDeviceProperties properties_{};
  VkPhysicalDeviceSubgroupProperties subgroups_ =
      blank<VkPhysicalDeviceSubgroupProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  VkPhysicalDeviceSubgroupSizeControlProperties sizes_ = blank<VkPhysicalDeviceSubgroupSizeControlProperties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  std::uint32_t independences_[2] = {};
  std::set<std::string> offered_, extensions_;
  // The first is VkPhysicalDeviceFeatures2.
  std::vector<Features> features_, linked_;
  std::vector<const char*> extension_names_;
};

}  // namespace wavelift::vulkan

#undef WAVELIFT_VK
