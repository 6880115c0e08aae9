// Compiles pipelines with Mesa's RADV driver on its null device. Each line of standard input asks for one, in fields
// that tabs separate:
//
//   FOLDER [--binding SET:BINDING:TYPE:COUNT]... [--attribute LOCATION:FORMAT]... [--target FORMAT]... [--topology N]
//          COMPUTE.spv | VERTEX.spv FRAGMENT.spv
//
// Types, formats and topologies are Vulkan's numbers. The attribute at location N reads vertex binding N.
// The answer is one byte, 'y' or 'n', once FOLDER holds pipeline.cache and errors.txt.
//
// Opening the device costs ten times what a small shader does, so it is opened once. The driver aborts on some
// shaders, so each is compiled in a fork.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(call) do { if ((call) < 0) fail(#call); } while (0)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

enum { MAX_SETS = 8, MAX_BINDINGS = 128, MAX_ATTRIBUTES = 32, MAX_TARGETS = 8, PUSH_CONSTANT_BYTES = 128 };

static VkDevice device;
static VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
static VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
static VkVertexInputBindingDescription vertexBuffers[MAX_ATTRIBUTES];
static VkFormat targets[MAX_TARGETS];
static VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
static uint32_t bindingCounts[MAX_SETS], setCount, attributeCount, targetCount;

static void fail(const char *what) {
  fprintf(stderr, "radv-compile: failed: %s\n", what);
  exit(1);
}

static void readOption(const char *name, const char *value) {
  uint32_t n[4];
  int fields = sscanf(value, "%u:%u:%u:%u", &n[0], &n[1], &n[2], &n[3]);
  if (!strcmp(name, "--binding") && fields == 4 && n[0] < MAX_SETS && bindingCounts[n[0]] < MAX_BINDINGS) {
    bindings[n[0]][bindingCounts[n[0]]++] = (VkDescriptorSetLayoutBinding){n[1], n[2], n[3], VK_SHADER_STAGE_ALL};
    if (n[0] >= setCount) setCount = n[0] + 1;
  } else if (!strcmp(name, "--attribute") && fields == 2 && n[0] < MAX_ATTRIBUTES && attributeCount < MAX_ATTRIBUTES) {
    attributes[attributeCount] = (VkVertexInputAttributeDescription){n[0], n[0], n[1], 0};
    vertexBuffers[attributeCount++] = (VkVertexInputBindingDescription){n[0], 16, VK_VERTEX_INPUT_RATE_VERTEX};
  } else if (!strcmp(name, "--target") && fields == 1 && targetCount < MAX_TARGETS) {
    targets[targetCount++] = n[0];
  } else if (!strcmp(name, "--topology") && fields == 1) {
    topology = n[0];
  } else {
    fail(value);
  }
}

static void openDevice(void) {
  VkInstance instance;
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
  CHECK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL,
                         &instance));
  VkPhysicalDevice physical;
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
  if (!count) fail("finding RADV's null device");

  // Every feature is on but robust access, which would add range checks to the code.
  VkPhysicalDeviceVulkan13Features features13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};
  VkPhysicalDeviceVulkan12Features features12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &features13};
  VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &features12};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  features.features.robustBufferAccess = features13.robustImageAccess = VK_FALSE;
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue};
  CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static VkPipelineShaderStageCreateInfo loadStage(const char *path, VkShaderStageFlagBits stage) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END)) fail(path);
  size_t size = ftell(file);
  uint32_t *words = malloc(size);
  rewind(file);
  if (fread(words, 1, size, file) != size) fail(path);
  fclose(file);
  VkShaderModule module;
  VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = words};
  CHECK(vkCreateShaderModule(device, &info, NULL, &module));
  return (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = stage, .module = module,
                                           .pName = "main"};
}

static VkPipelineLayout createLayout(void) {
  VkDescriptorSetLayout sets[MAX_SETS];
  for (uint32_t set = 0; set < setCount; set++) {
    VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = bindingCounts[set],
                                            .pBindings = bindings[set]};
    CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &sets[set]));
  }
  VkPushConstantRange pushConstants = {VK_SHADER_STAGE_ALL, 0, PUSH_CONSTANT_BYTES};
  VkPipelineLayoutCreateInfo info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = setCount, .pSetLayouts = sets,
                                     .pushConstantRangeCount = 1, .pPushConstantRanges = &pushConstants};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
  return layout;
}

static void compileCompute(VkPipelineCache cache, const char *path) {
  VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = createLayout(),
                                      .stage = loadStage(path, VK_SHADER_STAGE_COMPUTE_BIT)};
  /* RADV gives a shader with subgroup operations 64 lanes, whatever RADV_PERFTEST says, unless it requires 32. */
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave32 = {
      TYPE(PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO), .requiredSubgroupSize = 32};
  const char *perftest = getenv("RADV_PERFTEST");
  if (perftest && strstr(perftest, "cswave32")) info.stage.pNext = &wave32;
  VkPipeline pipeline;
  CHECK(vkCreateComputePipelines(device, cache, 1, &info, NULL, &pipeline));
}

static void compileGraphics(VkPipelineCache cache, const char *vertex, const char *fragment) {
  VkPipelineShaderStageCreateInfo stages[] = {loadStage(vertex, VK_SHADER_STAGE_VERTEX_BIT),
                                              loadStage(fragment, VK_SHADER_STAGE_FRAGMENT_BIT)};
  VkPipelineColorBlendAttachmentState writeAll[MAX_TARGETS] = {[0 ... MAX_TARGETS - 1] = {.colorWriteMask = 15}};
  VkGraphicsPipelineCreateInfo info = {
      TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
      .pNext = &(VkPipelineRenderingCreateInfo){TYPE(PIPELINE_RENDERING_CREATE_INFO),
          .colorAttachmentCount = targetCount, .pColorAttachmentFormats = targets},
      .stageCount = 2,
      .pStages = stages,
      .layout = createLayout(),
      .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
          .vertexBindingDescriptionCount = attributeCount, .pVertexBindingDescriptions = vertexBuffers,
          .vertexAttributeDescriptionCount = attributeCount, .pVertexAttributeDescriptions = attributes},
      .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
          .topology = topology},
      .pViewportState = &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
          .viewportCount = 1, .pViewports = &(VkViewport){0, 0, 64, 64, 0, 1},
          .scissorCount = 1, .pScissors = &(VkRect2D){{0, 0}, {64, 64}}},
      .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
          .lineWidth = 1},
      .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
          .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
      .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
          .attachmentCount = targetCount, .pAttachments = writeAll},
  };
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(device, cache, 1, &info, NULL, &pipeline));
}

static void writeCache(VkPipelineCache cache) {
  size_t size;
  CHECK(vkGetPipelineCacheData(device, cache, &size, NULL));
  void *data = malloc(size);
  CHECK(vkGetPipelineCacheData(device, cache, &size, data));
  if (fwrite(data, 1, size, stdout) != size) fail("writing the cache");
}

static void compile(char *request) {
  if (chdir(strtok(request, "\t\n"))) fail("entering the folder");
  if (!freopen("pipeline.cache", "wb", stdout) || !freopen("errors.txt", "w", stderr)) fail("opening the outputs");
  char *field;
  while ((field = strtok(NULL, "\t\n")) && !strncmp(field, "--", 2)) readOption(field, strtok(NULL, "\t\n"));
  char *fragment = strtok(NULL, "\t\n");

  VkPipelineCache cache;
  CHECK(vkCreatePipelineCache(device, &(VkPipelineCacheCreateInfo){TYPE(PIPELINE_CACHE_CREATE_INFO)}, NULL, &cache));
  if (fragment) compileGraphics(cache, field, fragment);
  else compileCompute(cache, field);
  writeCache(cache);
}

int main(void) {
  openDevice();
  char *request = NULL;
  size_t capacity;
  while (getline(&request, &capacity, stdin) > 0) {
    pid_t child = fork();
    if (child == 0) {
      compile(request);
      exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) fail("forking");
    putchar(status == 0 ? 'y' : 'n');
    fflush(stdout);
  }
  return 0;
}
