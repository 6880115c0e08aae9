// The graphics core of a toy console, on wavelift's kit and Vulkan. docs/guide.md walks through it.
//
//   emulator GAME PICTURE.ppm CACHE wavelift serve
//
// It plays the game's one frame again and again, leaves out the draws whose shaders are not there yet, and saves the
// first frame that is whole. It frees nothing, as it ends there.
#include <wavelift.hpp>
#include <wavelift_vulkan.hpp>

#include <cstdio>
#include <deque>
#include <fstream>

namespace vk = wavelift::vulkan;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// ---- The console ----

u64 ram_base;
constexpr u64 ram_size = 1 << 20;
constexpr u32 screen = 256, bank_count = 18;

// Those of one stage. Addresses count from `ram_base`. All before USER_DATA decide what the shader compiles to.
// clang-format off
enum Register {
  CODE, CODE_SIZE, GROUP_SIZE, RSRC1, RSRC2, PS_INPUT_ENA, PS_INPUT_ADDR, LOCAL_BYTES, SHARED_BYTES,
  USER_DATA = 16, TEXTURE_POOL = 48, SAMPLER_POOL, BANKS, REGISTER_COUNT = BANKS + 2 * bank_count
};
// clang-format on
enum Stage { COMPUTE, VERTEX, FRAGMENT };

struct Command {
  enum : u32 { SET, WRITE, DISPATCH, DRAW } op;
  u32 a, b, c;
};

// A game's file is this, then its commands, then the start of its memory.
struct Header {
  char isa[12];
  u32 command_count;
  u64 ram_base;
};

// ---- The host ----

#define TYPE(name) VK_STRUCTURE_TYPE_##name, nullptr
#define CREATE(name) TYPE(name##_CREATE_INFO), 0

constexpr VkFormat rgba = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkRect2D whole{{}, {screen, screen}};
constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS};
constexpr VkFlags everything = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan failed with " + std::to_string(result));
}

// Guest memory is the start of one buffer. After it lie the picture, and the bytes that the kit fills for a frame.
constexpr u64 picture_at = ram_size, scratch_at = picture_at + 4 * screen * screen, buffer_size = 3 * ram_size;

struct Gpu {
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  VkQueue queue;
  std::optional<vk::Device> abilities;
  VkCommandBuffer commands;
  VkDescriptorPool pool;
  VkBuffer buffer;
  VkDeviceAddress buffer_address;
  char* ram;

  Gpu() {
    VkApplicationInfo application{TYPE(APPLICATION_INFO), "emulator", 0, nullptr, 0, VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info{CREATE(INSTANCE), &application};
    check(vkCreateInstance(&instance_info, nullptr, &instance));
    u32 count = 1;
    if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count) throw std::runtime_error("no GPU");

    const float priority = 1;
    VkDeviceQueueCreateInfo queue_info{CREATE(DEVICE_QUEUE), 0, 1, &priority};
    VkPhysicalDeviceVulkan13Features own{TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
    own.dynamicRendering = true;
    VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &own, 0, 1, &queue_info};
    abilities.emplace(vkGetInstanceProcAddr, instance, physical);
    abilities->enable(device_info);
    check(vkCreateDevice(physical, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    abilities->measure(device, queue, 0);

    const auto command_pool =
        make(vkCreateCommandPool, {TYPE(COMMAND_POOL_CREATE_INFO), VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
    VkCommandBufferAllocateInfo commands_info{TYPE(COMMAND_BUFFER_ALLOCATE_INFO), command_pool, {}, 1};
    check(vkAllocateCommandBuffers(device, &commands_info, &commands));
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER + 1];
    for (u32 type = 0; type < std::size(sizes); ++type) sizes[type] = {VkDescriptorType(type), 256};
    pool = make(vkCreateDescriptorPool, {CREATE(DESCRIPTOR_POOL), 64, u32(std::size(sizes)), sizes});

    const VkFlags uses = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                         VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    buffer = make(vkCreateBuffer, {CREATE(BUFFER), buffer_size, uses});
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    const auto memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    check(vkBindBufferMemory(device, buffer, memory, 0));
    check(vkMapMemory(device, memory, 0, buffer_size, 0, reinterpret_cast<void**>(&ram)));
    VkBufferDeviceAddressInfo address_info{TYPE(BUFFER_DEVICE_ADDRESS_INFO), buffer};
    buffer_address = vkGetBufferDeviceAddress(device, &address_info);
  }

  template <class Info, class Handle>
  Handle make(VkResult(VKAPI_PTR* create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              const Info& info) {
    Handle handle;
    check(create(device, &info, nullptr, &handle));
    return handle;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkFlags flags) {
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    u32 kind = 0;
    while (!(needs.memoryTypeBits >> kind & 1) || (kinds.memoryTypes[kind].propertyFlags & flags) != flags) ++kind;
    VkMemoryAllocateFlagsInfo more{TYPE(MEMORY_ALLOCATE_FLAGS_INFO), VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return make(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &more, needs.size, kind});
  }

  VkImage make_image(const VkImageCreateInfo& info) {
    const VkImage image = make(vkCreateImage, info);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    check(vkBindImageMemory(device, image, allocate(needs, 0), 0));
    VkImageMemoryBarrier change{TYPE(IMAGE_MEMORY_BARRIER), 0, any_access, {}, general, 0, 0, image, whole_image};
    vkCmdPipelineBarrier(commands, everything, everything, 0, 0, nullptr, 0, nullptr, 1, &change);
    return image;
  }

  void barrier() {
    VkMemoryBarrier all{TYPE(MEMORY_BARRIER), any_access, any_access};
    vkCmdPipelineBarrier(commands, everything, everything | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, {}, 0, {});
  }
};

struct Pipeline : vk::Stages {
  VkPipeline handle;
};

class Emulator {
public:
  Emulator(const char* game, const char* folder, std::vector<std::string> command)
      : cache_({command, folder, gpu_.abilities->host(R"("translation": {"kind": "offset"})")}) {
    std::ifstream file(game, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(&header_), sizeof header_)) throw std::runtime_error("cannot read the game");
    ram_base = header_.ram_base;
    program_.resize(header_.command_count);
    file.read(reinterpret_cast<char*>(program_.data()), sizeof(Command) * program_.size()).read(gpu_.ram, ram_size);
    // After an update of wavelift or of the driver. A real emulator shows a progress bar.
    while (cache_.counts().rebuilding > 0 && cache_.outage().empty()) cache_.poll(100);
  }

  // Gives the number of draws and dispatches that were left out.
  u32 play_frame() {
    VkCommandBufferBeginInfo begin{TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    check(vkResetDescriptorPool(gpu_.device, gpu_.pool, 0));
    check(vkBeginCommandBuffer(gpu_.commands, &begin));
    if (!target_) make_target();
    draw(0);
    scratch_ = scratch_at;
    u32 left_out = 0;
    for (const auto& [op, a, b, c] : program_) {
      if (op == Command::SET) set_register(a, b, c);
      else if (op == Command::WRITE) std::memcpy(gpu_.ram + a, &b, 4);
      else if (!(op == Command::DRAW ? prepare(VERTEX, 2) : prepare(COMPUTE, 1))) ++left_out;
      else if (op == Command::DRAW) draw(a);
      else vkCmdDispatch(gpu_.commands, a, b, c);
    }
    gpu_.barrier();
    VkBufferImageCopy all{picture_at, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {screen, screen, 1}};
    vkCmdCopyImageToBuffer(gpu_.commands, target_, general, gpu_.buffer, 1, &all);
    gpu_.barrier();
    check(vkEndCommandBuffer(gpu_.commands));
    VkSubmitInfo submit{TYPE(SUBMIT_INFO), 0, nullptr, nullptr, 1, &gpu_.commands};
    check(vkQueueSubmit(gpu_.queue, 1, &submit, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(gpu_.queue));
    // Once a frame. The time that it may wait stands in for the rest of the frame.
    cache_.poll(left_out > 0 ? 16 : 0);
    return left_out;
  }

  void save(const char* path) const {
    std::ofstream file(path, std::ios::binary);
    file << "P6 " << screen << ' ' << screen << " 255\n";
    for (u32 pixel = 0; pixel < screen * screen; ++pixel) file.write(gpu_.ram + picture_at + 4 * pixel, 3);
  }

  wavelift_cache_counts counts() const { return cache_.counts(); }

private:
  void set_register(u32 stage, u32 index, u32 value) {
    registers_[stage][index] = value;
    if (index == CODE_SIZE) code_hashes_[stage] = wavelift::hash(gpu_.ram + registers_[stage][CODE], value);
  }

  static int read_memory(void* ram, u64 address, void* bytes, std::size_t size) {
    if (address < ram_base || address - ram_base + size > ram_size) return false;
    std::memcpy(bytes, static_cast<char*>(ram) + (address - ram_base), size);
    return true;
  }

  // What a stage finds when it starts. None of it is built into a shader.
  wavelift::Draw draw_of(u32 stage) {
    const u32* const registers = registers_[stage];
    for (u32 bank = 0; bank < bank_count; ++bank) {
      banks_[stage][bank] = {gpu_.ram + registers[BANKS + 2 * bank], registers[BANKS + 2 * bank + 1]};
    }
    wavelift::Draw draw{{gpu_.ram, read_memory, nullptr, 4096}, registers + USER_DATA, 32, banks_[stage], bank_count};
    wavelift_give(&draw, WAVELIFT_TRANSLATION_BASE, gpu_.buffer_address - ram_base);
    if (registers[TEXTURE_POOL]) wavelift_give(&draw, WAVELIFT_TEXTURE_POOL, ram_base + registers[TEXTURE_POOL]);
    if (registers[SAMPLER_POOL]) wavelift_give(&draw, WAVELIFT_SAMPLER_POOL, ram_base + registers[SAMPLER_POOL]);
    return draw;
  }

  // The registers that are built in, under the names that wavelift has for them.
  std::string state_of(u32 stage) const {
    const char* const stages[] = {"compute", "vertex", "fragment"};
    const std::string isa = header_.isa;
    std::string json = R"({"state": {"isa": ")" + isa + R"(", "stage": ")" + stages[stage] + '"';
    const auto add = [&](const char* name, Register index) {
      json += ", \"" + std::string(name) + "\": " + std::to_string(registers_[stage][index]);
    };
    if (stage == COMPUTE) json += R"(, "workgroupSize": [)" + std::to_string(registers_[stage][GROUP_SIZE]) + ", 1, 1]";
    if (isa == "maxwell") add("localBytes", LOCAL_BYTES), add("sharedBytes", SHARED_BYTES);
    else add("rsrc1", RSRC1), add("rsrc2", RSRC2), json += R"(, "waveSize": 64)";
    if (isa != "maxwell" && stage == FRAGMENT) add("psInputEna", PS_INPUT_ENA), add("psInputAddr", PS_INPUT_ADDR);
    return json + "}}";
  }

  wavelift::Source source_of(u32 first, u32 count) const {
    const auto code = [&](u32 stage) {
      return std::string_view(gpu_.ram + registers_[stage][CODE], registers_[stage][CODE_SIZE]);
    };
    if (count == 1) return {code(first), state_of(first)};
    const std::string stages = state_of(first) + ", " + state_of(first + 1);
    return {code(first), R"({"stages": [)" + stages + "]}", {}, {{code(first + 1)}}};
  }

  // Binds all that the stages need, unless their shaders are not there yet.
  bool prepare(u32 first, u32 count) {
    wavelift::Draw draws[2];
    wavelift::Key key{};
    for (u32 stage = first; stage < first + count; ++stage) {
      draws[stage - first] = draw_of(stage);
      key.code = wavelift::hash(&code_hashes_[stage], 8, key.code);
      key.state = wavelift::hash(registers_[stage] + GROUP_SIZE, 4 * (USER_DATA - GROUP_SIZE), key.state);
    }
    const wavelift::Lookup found = cache_.find(key, draws, count, [&] { return source_of(first, count); });
    if (found.status == WAVELIFT_FAILED) throw std::runtime_error(found.message);
    if (found.status == WAVELIFT_NOT_YET) return false;

    wavelift::Variant& variant = *found.variant;
    if (!variant.user) variant.user = &pipelines_.emplace_back(make_pipeline(variant));
    const Pipeline& pipeline = *static_cast<Pipeline*>(variant.user);
    VkDescriptorSetAllocateInfo set_info{TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), gpu_.pool, 1, pipeline.set_layouts.data()};
    VkDescriptorSet set;
    check(vkAllocateDescriptorSets(gpu_.device, &set_info, &set));
    for (const wavelift::Module* module = variant.modules; module != variant.modules + variant.module_count; ++module) {
      for (u32 i = 0; i < module->binding_count; ++i) bind(set, module->bindings[i], draws[module->shader]);
      const u32 offset = module->push_offset, size = u32(module->push_constants.size);
      const void* const bytes = module->push_constants.data;
      if (size > 0) vkCmdPushConstants(gpu_.commands, pipeline.layout, vk::stage_bit(*module), offset, size, bytes);
    }
    gpu_.barrier();
    const auto point = first == COMPUTE ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
    vkCmdBindPipeline(gpu_.commands, point, pipeline.handle);
    vkCmdBindDescriptorSets(gpu_.commands, point, pipeline.layout, 0, 1, &set, 0, nullptr);
    return true;
  }

  void bind(VkDescriptorSet set, const wavelift::Binding& binding, const wavelift::Draw& draw) {
    for (u32 element = 0; element < binding.count; ++element) {
      VkDescriptorBufferInfo range{};
      VkDescriptorImageInfo image{VK_NULL_HANDLE, VK_NULL_HANDLE, general};
      if (binding.images) image.imageView = view_of(binding, binding.images[element]);
      else if (binding.samplers) image.sampler = sampler_of(binding.samplers[element]);
      else range = range_of(binding, draw);
      VkWriteDescriptorSet write{TYPE(WRITE_DESCRIPTOR_SET),   set,    binding.binding, element, 1,
                                 vk::descriptor_type(binding), &image, &range};
      vkUpdateDescriptorSets(gpu_.device, 1, &write, 0, nullptr);
    }
  }

  VkDescriptorBufferInfo range_of(const wavelift::Binding& binding, const wavelift::Draw& draw) {
    u64 offset = binding.range->address - ram_base, size = binding.range->size;
    if (binding.source == WAVELIFT_MEMORY) size = std::min(size, ram_size - offset);
    else if (binding.source == WAVELIFT_BANK) {
      offset = static_cast<const char*>(draw.banks[binding.bank].data) - gpu_.ram;
      size = draw.banks[binding.bank].size;
    } else if (binding.source == WAVELIFT_BYTES) {
      offset = std::exchange(scratch_, scratch_ + (size + 255) / 256 * 256);
      std::memcpy(gpu_.ram + offset, binding.bytes, size);
    } else throw std::runtime_error("this console has no such buffer");
    if (size == 0) return {VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
    return {gpu_.buffer, offset, binding.type == WAVELIFT_UNIFORM_BUFFER ? std::min<u64>(size, 1 << 16) : size};
  }

  // The texture cache. This console's images are linear, have one level, and never change.
  VkImageView view_of(const wavelift::Binding& binding, const wavelift::Image& image) {
    VkImageView& view = views_[wavelift::hash(&image, sizeof image, binding.shape << 16 | binding.format)];
    if (view || !image.present) return view;
    const VkImageCreateInfo info = vk::image_info(binding, image);
    const VkImage handle = gpu_.make_image(info);
    const VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, info.arrayLayers};
    VkBufferImageCopy all{image.address - ram_base, image.pitch, 0, layers, {}, info.extent};
    vkCmdCopyBufferToImage(gpu_.commands, gpu_.buffer, handle, general, 1, &all);
    return view = gpu_.make(vkCreateImageView, vk::view_info(binding, image, handle));
  }

  VkSampler sampler_of(const wavelift::Sampler& sampler) {
    VkSampler& handle = samplers_[wavelift::hash(&sampler, sizeof sampler)];
    if (!handle) handle = gpu_.make(vkCreateSampler, gpu_.abilities->sampler_info(sampler).info);
    return handle;
  }

  Pipeline make_pipeline(const wavelift::Variant& variant) {
    Pipeline pipeline{gpu_.abilities->make_stages(gpu_.device, variant)};
    if (variant.modules->stage == WAVELIFT_COMPUTE) {
      VkComputePipelineCreateInfo info{CREATE(COMPUTE_PIPELINE), pipeline.infos[0], pipeline.layout};
      check(vkCreateComputePipelines(gpu_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle));
      return pipeline;
    }
    const VkViewport viewport{0, 0, screen, screen, 0, 1};
    VkPipelineRenderingCreateInfo targets{CREATE(PIPELINE_RENDERING), 1, &rgba};
    VkPipelineVertexInputStateCreateInfo input{CREATE(PIPELINE_VERTEX_INPUT_STATE)};
    VkPipelineInputAssemblyStateCreateInfo assembly{CREATE(PIPELINE_INPUT_ASSEMBLY_STATE)};
    VkPipelineViewportStateCreateInfo views{CREATE(PIPELINE_VIEWPORT_STATE), 1, &viewport, 1, &whole};
    VkPipelineRasterizationStateCreateInfo raster{CREATE(PIPELINE_RASTERIZATION_STATE)};
    VkPipelineMultisampleStateCreateInfo samples{CREATE(PIPELINE_MULTISAMPLE_STATE), VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendAttachmentState opaque{};
    VkPipelineColorBlendStateCreateInfo blend{CREATE(PIPELINE_COLOR_BLEND_STATE), false, {}, 1, &opaque};
    assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    raster.lineWidth = 1;
    opaque.colorWriteMask = 0xf;
    VkGraphicsPipelineCreateInfo info{CREATE(GRAPHICS_PIPELINE), 2, pipeline.infos.data(), &input, &assembly};
    info.pViewportState = &views, info.pRasterizationState = &raster, info.pMultisampleState = &samples;
    info.pColorBlendState = &blend, info.layout = pipeline.layout, info.pNext = &targets;
    check(vkCreateGraphicsPipelines(gpu_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle));
    return pipeline;
  }

  void make_target() {
    VkImageCreateInfo info{CREATE(IMAGE), VK_IMAGE_TYPE_2D, rgba, {screen, screen, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT};
    info.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    target_ = gpu_.make_image(info);
    canvas_ = gpu_.make(vkCreateImageView, {CREATE(IMAGE_VIEW), target_, VK_IMAGE_VIEW_TYPE_2D, rgba, {}, whole_image});
  }

  // With no vertices, it clears the screen.
  void draw(u32 vertices) {
    VkRenderingAttachmentInfo color{TYPE(RENDERING_ATTACHMENT_INFO), canvas_, general};
    if (vertices == 0) color.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    VkRenderingInfo info{TYPE(RENDERING_INFO), 0, whole, 1, 0, 1, &color};
    vkCmdBeginRendering(gpu_.commands, &info);
    if (vertices > 0) vkCmdDraw(gpu_.commands, vertices, 1, 0, 0);
    vkCmdEndRendering(gpu_.commands);
  }

  Gpu gpu_;
  wavelift::Cache cache_;
  Header header_{};
  std::vector<Command> program_;
  u32 registers_[3][REGISTER_COUNT] = {};
  u64 code_hashes_[3] = {}, scratch_ = 0;
  wavelift_bytes banks_[3][bank_count] = {};
  std::deque<Pipeline> pipelines_;
  std::map<u64, VkImageView> views_;
  std::map<u64, VkSampler> samplers_;
  VkImage target_ = VK_NULL_HANDLE;
  VkImageView canvas_ = VK_NULL_HANDLE;
};

int main(int count, char** words) try {
  if (count < 5) throw std::runtime_error("usage: emulator GAME PICTURE.ppm CACHE wavelift serve");
  Emulator emulator(words[1], words[3], {words + 4, words + count});
  u32 frames = 1;
  while (emulator.play_frame() > 0) ++frames;
  emulator.save(words[2]);
  const u32 variants = u32(emulator.counts().variants), compiles = u32(emulator.counts().compiles);
  std::printf("frame %u is whole, with %u variants after %u compiles\n", frames, variants, compiles);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
