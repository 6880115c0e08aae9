/* The shader cache from C: compiles one compute shader, and prints what to bind for a dispatch.
 *
 *   host SHADER CACHE wavelift serve
 *
 * The shader's user data holds a buffer's descriptor. */
#include <stdio.h>
#include <wavelift.h>

static char code[1 << 16];
static wavelift_file file;

static void describe(void* options, wavelift_request* request) {
  request->options = options;
  request->files = &file;
  request->file_count = 1;
}

int main(int count, char** words) {
  FILE* const shader = count > 3 ? fopen(words[1], "rb") : NULL;
  if (!shader) return fputs("usage: host SHADER CACHE wavelift serve\n", stderr), 2;
  file.code.data = code;
  file.code.size = fread(code, 1, sizeof code, shader);
  fclose(shader);

  const wavelift_cache_options options = {.command = (const char* const*)words + 3, .folder = words[2]};
  wavelift_cache* const cache = wavelift_cache_open(&options);
  if (!cache) return fprintf(stderr, "%s\n", wavelift_error()), 1;

  const uint32_t user_data[] = {0x10000, 0, 256, 0x31016fac};
  const wavelift_draw draw = {.user_data = user_data, .user_data_count = 4};
  const wavelift_key key = {wavelift_hash(code, file.code.size, 0), 0};
  char state[] = "{\"state\": {\"isa\": \"rdna2\", \"stage\": \"compute\", \"rsrc2\": 8}}";
  wavelift_cache_counts counts;
  wavelift_lookup found;
  do {
    found = wavelift_cache_find(cache, key, &draw, 1, describe, state, 0);
    wavelift_cache_poll(cache, found.status == WAVELIFT_NOT_YET ? 16 : 0, &counts);
  } while (found.status == WAVELIFT_NOT_YET);
  if (found.status == WAVELIFT_FAILED) return fprintf(stderr, "%s\n", found.message), 1;

  const wavelift_module* const module = found.variant->modules;
  printf("%u bytes of SPIR-V after %u compiles\n", (unsigned)module->code.size, (unsigned)counts.compiles);
  for (const wavelift_binding* it = module->bindings; it != module->bindings + module->binding_count; ++it) {
    if (it->source != WAVELIFT_MEMORY) continue;
    printf("binding %u: %u bytes at %#x\n", it->binding, (unsigned)it->range->size, (unsigned)it->range->address);
  }
  wavelift_cache_close(cache);
}
