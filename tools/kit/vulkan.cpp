// Prints the device's profile, and makes an image, a view and a sampler of each kind with the kit's helpers, for the
// validation layer to judge. Last it makes one fault, which shows that the layer listens.
#include <wavelift_vulkan.hpp>

#include <cstdio>

namespace vk = wavelift::vulkan;

namespace {

void make_views(VkDevice device, const wavelift_binding& binding, const wavelift_image& image) {
  const VkImageCreateInfo info = vk::image_info(binding, image);
  VkImage handle;
  vkCreateImage(device, &info, nullptr, &handle);
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, handle, &needs);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, 0};
  VkDeviceMemory memory;
  vkAllocateMemory(device, &allocation, nullptr, &memory);
  vkBindImageMemory(device, handle, memory, 0);
  const VkImageViewCreateInfo view_info = vk::view_info(binding, image, handle);
  VkImageView view;
  vkCreateImageView(device, &view_info, nullptr, &view);
}

void make_images(VkDevice device, std::uint32_t shape, std::uint32_t levels) {
  const bool is_multisampled = shape >= WAVELIFT_2D_MS;
  wavelift_image image{};
  image.format = VK_FORMAT_R32_SFLOAT;
  image.width = image.height = image.depth = 16;
  image.base_level = is_multisampled ? 0 : 1;
  image.levels = is_multisampled ? 1 : levels;
  image.base_layer = 2;
  image.layers = levels;
  image.samples = is_multisampled ? 4 : 1;
  std::fill_n(image.swizzle, 4, VK_COMPONENT_SWIZZLE_G);
  wavelift_binding binding{};
  binding.shape = shape;
  binding.type = WAVELIFT_SAMPLED_IMAGE;
  make_views(device, binding, image);
  binding.flags = WAVELIFT_DEPTH;
  if (shape != WAVELIFT_3D) make_views(device, binding, image);
  binding = {WAVELIFT_STORAGE_IMAGE, 0, 0, 0, 1, 0, 0, 0, shape, WAVELIFT_UINT, VK_FORMAT_R32_UINT, 2,
             0, {}, {}, {}, {}};
  image.format = VK_FORMAT_R8G8B8A8_SRGB;
  make_views(device, binding, image);
}

}  // namespace

int main() {
  auto application = vk::blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_3;
  auto instance_info = vk::blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  instance_info.pApplicationInfo = &application;
  VkInstance instance;
  VkPhysicalDevice physical;
  std::uint32_t count = 1;
  vkCreateInstance(&instance_info, nullptr, &instance);
  vkEnumeratePhysicalDevices(instance, &count, &physical);

  vk::Device gpu(vkGetInstanceProcAddr, instance, physical);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  VkPhysicalDeviceFeatures own{};
  own.wideLines = true;
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue_info, 0, {}, 0, {}, &own};
  gpu.enable(info);
  VkDevice device;
  VkQueue queue;
  vkCreateDevice(physical, &info, nullptr, &device);
  vkGetDeviceQueue(device, 0, 0, &queue);
  gpu.measure(device, queue, 0);
  std::puts(gpu.profile().c_str());
  std::puts(
      vk::Device(vkGetInstanceProcAddr, instance, physical, {"shaderInt64", "VK_EXT_robustness2"}).profile().c_str());

  for (std::uint32_t shape = 0; shape < WAVELIFT_TEXEL_BUFFER; ++shape) {
    for (const std::uint32_t levels : {1u, 3u, 13u, 0u - 2}) make_images(device, shape, levels);
  }
  VkSampler made;
  for (std::uint32_t turn = 0; turn < 50; ++turn) {
    const std::uint32_t wrap = turn % 5, border = turn / 5 % 5, odd = turn / 25;
    const wavelift_sampler sampler{{}, 1, odd, odd,          odd,    {wrap, 0, 0}, odd, turn % 8,
                                   32, 9, 2,   16 * odd + 1, border, odd,          0,   {1, 2, 3, 4}};
    if (gpu.has_border_of(sampler)) {
      const auto sampler_info = gpu.sampler_info(sampler);
      vkCreateSampler(device, &sampler_info.info, nullptr, &made);
    } else std::puts("no such border");
  }
  auto wrong = vk::blank<VkSamplerCreateInfo>(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO);
  wrong.minLod = 1;
  vkCreateSampler(device, &wrong, nullptr, &made);
}
