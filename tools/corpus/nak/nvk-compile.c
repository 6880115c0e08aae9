// Compiles SPIR-V with Mesa's NVK through VK_EXT_shader_object. Each line of standard input asks for one shader, in
// fields that tabs separate, where TYPE is a VkDescriptorType:
//
//   FOLDER vertex|fragment|compute [SET:BINDING:TYPE:COUNT]...
//
// It reads FOLDER/in.spv. The answer is one byte, 'y' or 'n', once FOLDER holds errors.txt, code.bin (the program
// header, but not for compute, and the code) and report.json (memory sizes, constant banks and constant data).
//
// Opening the device costs twenty times what a small shader does, so it is opened once. The driver aborts on some
// shaders, so each is compiled in a fork.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(call) \
  do { \
    VkResult result = (call); \
    if (result) { \
      fprintf(stderr, "%s: %d\n", #call, result); \
      exit(1); \
    } \
  } while (0)
#define LOAD(name) PFN_##name name = (PFN_##name)vkGetDeviceProcAddr(device, #name)

// A shader binary is private to the driver. These offsets follow nvk_shader_serialize in Mesa 26.1.
enum { LOCAL_AT = 120, COMPUTE_AT = 128, HEADER_AT = 688, BANKS_AT = 816, SIZES_AT = 956, CODE_AT = 964 };
enum { HEADER_BYTES = 0x50, SETS = 4, FIRST_BINDING_ARGUMENT = 2, MAX_FIELDS = 1024 };

static uint32_t word(const uint8_t *blob, size_t at) {
  uint32_t value;
  memcpy(&value, blob + at, 4);
  return value;
}

static void describe(const uint8_t *blob, int compute, const uint8_t *data, uint32_t data_size) {
  static const char *kinds[] = {"none", "root", "data", "set", "dynamic-uniform", "uniform"};
  printf("{\"state\":{\"localBytes\":%u", word(blob, LOCAL_AT));
  if (compute) {
    uint32_t xy = word(blob, COMPUTE_AT), rest = word(blob, COMPUTE_AT + 4);
    printf(",\"workgroupSize\":[%u,%u,%u],\"sharedBytes\":%u", xy & 0xffff, xy >> 16, rest & 0xffff, rest >> 16);
  }
  printf("},\"banks\":[");
  for (uint32_t i = 0; i < word(blob, BANKS_AT); i++) {
    const uint8_t *bank = blob + BANKS_AT + 4 + 8 * i;
    const char *holds = bank[0] < 6 ? kinds[bank[0]] : "unknown";
    printf("%s{\"holds\":\"%s\",\"set\":%u,\"offset\":%u}", i ? "," : "", holds, bank[1], word(bank, 4));
  }
  printf("],\"data\":\"");
  for (uint32_t i = 0; i < data_size; i++) printf("%02x", data[i]);
  puts("\"}");
}

static VkDevice open_device(void) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance;
  CHECK(vkCreateInstance(&instance_info, 0, &instance));
  VkPhysicalDevice gpu;
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
  CHECK(count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);
  VkDeviceQueueCreateInfo queue = {
    VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkPhysicalDeviceShaderObjectFeaturesEXT feature = {
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, .shaderObject = 1};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &feature, 0, 1, &queue, .enabledExtensionCount = 1,
                             .ppEnabledExtensionNames = &(const char *){"VK_EXT_shader_object"}};
  VkDevice device;
  CHECK(vkCreateDevice(gpu, &info, 0, &device));
  return device;
}

static VkDescriptorSetLayout set_layout(VkDevice device, unsigned wanted, VkShaderStageFlags stage, int argc, char **argv) {
  VkDescriptorSetLayoutBinding bindings[argc];
  VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
  for (int i = FIRST_BINDING_ARGUMENT; i < argc; i++) {
    unsigned set, binding, type, count;
    if (sscanf(argv[i], "%u:%u:%u:%u", &set, &binding, &type, &count) == 4 && set == wanted)
      bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){binding, type, count, stage};
  }
  VkDescriptorSetLayout layout;
  CHECK(vkCreateDescriptorSetLayout(device, &info, 0, &layout));
  return layout;
}

static FILE *open_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (file) return file;
  perror(path);
  exit(1);
}

static int compile(VkDevice device, char *request) {
  char *argv[MAX_FIELDS];
  int argc = 0;
  for (char *field = strtok(request, "\t\n"); field && argc < MAX_FIELDS; field = strtok(NULL, "\t\n")) argv[argc++] = field;
  if (argc < FIRST_BINDING_ARGUMENT || chdir(argv[0])) return 2;
  if (!freopen("report.json", "w", stdout) || !freopen("errors.txt", "w", stderr)) return 2;
  int compute = argv[1][0] == 'c';
  VkShaderStageFlagBits stage = compute ? VK_SHADER_STAGE_COMPUTE_BIT
    : argv[1][0] == 'v' ? VK_SHADER_STAGE_VERTEX_BIT : VK_SHADER_STAGE_FRAGMENT_BIT;
  static uint32_t spirv[1 << 20];
  size_t spirv_size = fread(spirv, 1, sizeof spirv, open_file("in.spv", "rb"));

  LOAD(vkCreateShadersEXT);
  LOAD(vkGetShaderBinaryDataEXT);
  VkDescriptorSetLayout sets[SETS];
  for (unsigned set = 0; set < SETS; set++) sets[set] = set_layout(device, set, stage, argc, argv);
  VkShaderCreateInfoEXT info = {
    VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT, .stage = stage, .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
    .codeSize = spirv_size, .pCode = spirv, .pName = "main", .setLayoutCount = SETS, .pSetLayouts = sets,
    .pushConstantRangeCount = 1, .pPushConstantRanges = &(VkPushConstantRange){stage, 0, 128}};
  VkShaderEXT shader;
  size_t size;
  CHECK(vkCreateShadersEXT(device, 1, &info, 0, &shader));
  CHECK(vkGetShaderBinaryDataEXT(device, shader, &size, 0));
  uint8_t *blob = calloc(1, size + CODE_AT);
  CHECK(vkGetShaderBinaryDataEXT(device, shader, &size, blob));

  uint32_t code_size = word(blob, SIZES_AT), data_size = word(blob, SIZES_AT + 4);
  if ((size_t)CODE_AT + code_size + data_size != size) {
    fputs("this Mesa lays its shader binaries out differently\n", stderr);
    return 1;
  }
  describe(blob, compute, blob + CODE_AT + code_size, data_size);
  FILE *out = open_file("code.bin", "wb");
  if (!compute) fwrite(blob + HEADER_AT, 1, HEADER_BYTES, out);
  fwrite(blob + CODE_AT, 1, code_size, out);
  return fclose(out) || fflush(stdout) || fflush(stderr);
}

int main(void) {
  VkDevice device = open_device();
  char *request = NULL;
  size_t capacity;
  while (getline(&request, &capacity, stdin) > 0) {
    pid_t child = fork();
    if (child == 0) _exit(compile(device, request));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    putchar(status == 0 ? 'y' : 'n');
    fflush(stdout);
  }
  return 0;
}
