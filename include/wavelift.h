/* The host's kit for C, and for languages that bind C. wavelift.hpp uses the same structures. See docs/kit.md.
 * SPDX-License-Identifier: MIT
 *
 * Text is UTF-8. An object is for one thread at a time, and calls back only inside the calls that are made on it.
 * A structure of zeros holds every default. */
#ifndef WAVELIFT_H
#define WAVELIFT_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(WAVELIFT_EXPORTS)
#define WAVELIFT_API __declspec(dllexport)
#elif defined(WAVELIFT_EXPORTS)
#define WAVELIFT_API __attribute__((visibility("default")))
#else
#define WAVELIFT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The guest's state for one draw ---- */

typedef struct wavelift_bytes {
  const void* data;
  size_t size;
} wavelift_bytes;

/* Both may be asked about any address, so they must not fault, log or wait for the GPU. */
typedef struct wavelift_memory {
  void* context;
  /* Fills all `size` bytes and gives 1, or gives 0 where any of them is not mapped. */
  int (*read)(void* context, uint64_t address, void* bytes, size_t size);
  /* Optional. Gives 1 and the allocation that holds an address, or 0 where there is none. */
  int (*find_allocation)(void* context, uint64_t address, uint64_t* start, uint64_t* size);
  /* Memory is mapped in aligned blocks of this many bytes. With 0, a page that is not whole is read word by word. */
  uint32_t page_size;
} wavelift_memory;

enum wavelift_value {
  WAVELIFT_CODE_ADDRESS,
  WAVELIFT_GDS_ADDRESS,
  WAVELIFT_TEXTURE_POOL,
  WAVELIFT_SAMPLER_POOL,
  WAVELIFT_BORDER_COLORS,
  WAVELIFT_TRANSLATION_BASE,
  WAVELIFT_THREADS_X,
  WAVELIFT_THREADS_Y,
  WAVELIFT_THREADS_Z,
  WAVELIFT_FIRST_GROUP_X,
  WAVELIFT_FIRST_GROUP_Y,
  WAVELIFT_FIRST_GROUP_Z,
  WAVELIFT_MOST_VALUES
};

/* What fixed functions take from each draw, as in docs/pipelines.md. */
typedef struct wavelift_fixed {
  float alpha_reference, clip_planes[8][4], target_size[2];
  /* Both are 1 for a draw that is not scaled. */
  float target_scale, image_scale;
  uint32_t scaled_images;
  uint32_t vertex_count, instance_count, first_vertex, first_instance, first_index;
  uint32_t vertex_offsets[32], feedback_sizes[4];
  uint32_t layer, viewport;
} wavelift_fixed;

/* What one shader finds when the guest draws or dispatches. */
typedef struct wavelift_draw {
  wavelift_memory memory;
  const uint32_t* user_data;
  uint32_t user_data_count;
  /* Constant banks by number. One that is not bound is empty. */
  const wavelift_bytes* banks;
  uint32_t bank_count;
  /* Resident descriptors, where they are given: images of 8 words each, then samplers of 4. */
  const uint32_t* resident[2];
  uint32_t resident_count[2];
  /* By `wavelift_value`. Only those whose bit is set in `given` count. */
  uint64_t values[WAVELIFT_MOST_VALUES];
  uint32_t given;
  /* Optional. */
  const wavelift_fixed* fixed;
} wavelift_draw;

static inline void wavelift_give(wavelift_draw* draw, enum wavelift_value which, uint64_t value) {
  draw->values[which] = value;
  draw->given |= 1u << which;
}

/* ---- What to bind ---- */

#define WAVELIFT_UNKNOWN_SIZE UINT64_MAX

typedef struct wavelift_range {
  uint64_t address;
  /* 0 is a null descriptor. An unknown size runs to the end of the allocation. */
  uint64_t size;
  /* Where the guest's drivers keep a size that the code does not prove. */
  uint64_t size_hint;
} wavelift_range;

enum wavelift_shape {
  WAVELIFT_1D,
  WAVELIFT_2D,
  WAVELIFT_3D,
  WAVELIFT_CUBE,
  WAVELIFT_1D_ARRAY,
  WAVELIFT_2D_ARRAY,
  WAVELIFT_CUBE_ARRAY,
  WAVELIFT_2D_MS,
  WAVELIFT_2D_MS_ARRAY,
  WAVELIFT_TEXEL_BUFFER
};

/* Set in a `format` that is no VkFormat. */
#define WAVELIFT_GUEST_FORMAT 0x80000000u

/* The guest's own words, which suit a texture cache as its key. There are none where a slot is not mapped. */
typedef struct wavelift_descriptor {
  /* For a guest that has handles: the one that led to these words. */
  uint32_t handle;
  uint32_t word_count;
  uint32_t words[8];
} wavelift_descriptor;

typedef struct wavelift_image {
  wavelift_descriptor descriptor;
  /* With 0, bind a null descriptor. */
  uint32_t present;
  uint32_t shape;
  uint64_t address;
  /* Where `compressed` is set. */
  uint64_t metadata;
  /* A VkFormat. */
  uint32_t format;
  /* Of level 0. */
  uint32_t width, height, depth;
  /* The view's. Each face of a cube is a layer. */
  uint32_t base_level, levels, base_layer, layers;
  uint32_t samples;
  /* VkComponentSwizzles, for red, green, blue and alpha. */
  uint8_t swizzle[4];
  /* The guest's tiling mode, as docs/kit.md gives it; 0 is linear. */
  uint32_t tiling;
  /* From one row of a linear image to the next, in texels or in bytes, as the guest states it. Otherwise 0. */
  uint32_t pitch, row_bytes;
  uint32_t compressed;
} wavelift_image;

enum wavelift_border {
  WAVELIFT_TRANSPARENT_BLACK,
  WAVELIFT_OPAQUE_BLACK,
  WAVELIFT_OPAQUE_WHITE,
  /* Entry `border_index` of the guest's table. The shader reads it itself where WAVELIFT_BORDER_COLORS is given. */
  WAVELIFT_BORDER_IN_TABLE,
  /* The bits in `border_color`. */
  WAVELIFT_CUSTOM_BORDER
};

typedef struct wavelift_sampler {
  wavelift_descriptor descriptor;
  /* With 0, any sampler will do. */
  uint32_t present;
  uint32_t mag_linear, min_linear, mip_linear;
  /* VkSamplerAddressModes. */
  uint32_t wrap[3];
  /* A VkCompareOp, where `compares` is set. */
  uint32_t compares, compare;
  float lod_bias, min_lod, max_lod;
  uint32_t max_anisotropy;
  uint32_t border, integer_border, border_index, border_color[4];
} wavelift_sampler;

enum wavelift_type {
  WAVELIFT_STORAGE_BUFFER,
  WAVELIFT_UNIFORM_BUFFER,
  WAVELIFT_SAMPLED_IMAGE,
  WAVELIFT_STORAGE_IMAGE,
  WAVELIFT_SAMPLER,
  /* No descriptor: an attribute of `format`, whose location and buffer are `binding`, and whose stride is `block_size`. */
  WAVELIFT_VERTEX_BUFFER
};

enum wavelift_source {
  /* `images` or `samplers`. */
  WAVELIFT_DESCRIPTORS,
  /* `range` of guest memory. */
  WAVELIFT_MEMORY,
  /* The draw's constant bank `bank`. */
  WAVELIFT_BANK,
  /* `range->size` bytes at `bytes`. */
  WAVELIFT_BYTES,
  /* All the guest memory that raw pointers reach. */
  WAVELIFT_ARENA,
  /* Scratch space of `block_size` bytes for each workgroup. */
  WAVELIFT_SHARED,
  /* For stages that run as compute: the buffers of the draw itself. `bank` says which of vertices or of feedback. */
  WAVELIFT_WORK,
  WAVELIFT_INDICES,
  WAVELIFT_VERTICES,
  WAVELIFT_FEEDBACK,
  WAVELIFT_COUNTERS
};

enum wavelift_binding_flag {
  WAVELIFT_WRITTEN = 1,
  /* Bind zeros where the guest has no such bank. */
  WAVELIFT_OPTIONAL = 2,
  /* The image is sampled with a comparison. */
  WAVELIFT_DEPTH = 4,
  WAVELIFT_PER_INSTANCE = 8
};

enum wavelift_texel_type { WAVELIFT_FLOAT, WAVELIFT_UINT, WAVELIFT_SINT };

/* Its fields never change. What it points to is that of the last draw that was resolved. */
typedef struct wavelift_binding {
  uint32_t type, source;
  uint32_t set, binding, count;
  uint32_t flags, bank;
  /* The bytes that the shader declares of a uniform buffer. */
  uint32_t block_size;
  /* The view that the shader needs: its VkFormat, unless that is 0, and a level past the descriptor's first. */
  uint32_t shape, texel_type, format, level;
  /* What marks the image in `scaled_images`. With 0 it must have the guest's size. */
  uint32_t scaled_mask;
  const wavelift_range* range;
  const void* bytes;
  const wavelift_image* images;
  const wavelift_sampler* samplers;
} wavelift_binding;

enum wavelift_stage {
  WAVELIFT_COMPUTE,
  WAVELIFT_VERTEX,
  WAVELIFT_TESS_CONTROL,
  WAVELIFT_TESS_EVALUATION,
  WAVELIFT_GEOMETRY,
  WAVELIFT_FRAGMENT
};

/* As the reflection's `needs`. */
enum wavelift_need {
  WAVELIFT_FULL_SUBGROUPS = 1,
  WAVELIFT_GROUPS_IN_TURN = 2,
  WAVELIFT_POINTERS = 4,
  WAVELIFT_POINTERS_WRITTEN = 8,
  WAVELIFT_CODE_IN_MEMORY = 16
};

/* One stage of the host's pipeline. */
typedef struct wavelift_module {
  /* SPIR-V, aligned for words. Empty for a program that was loaded alone. */
  wavelift_bytes code;
  const char* entry;
  uint32_t stage;
  /* Which of a pipeline's shaders, and so of its draws, it belongs to. */
  uint32_t shader;
  /* The size that the pipeline must be made with, or 0. */
  uint32_t subgroup_size;
  uint32_t workgroup_size[3];
  uint32_t needs;
  uint32_t push_offset;
  wavelift_bytes push_constants;
  const wavelift_binding* bindings;
  uint32_t binding_count;
} wavelift_module;

enum wavelift_verdict {
  WAVELIFT_FITS,
  WAVELIFT_STALE,
  /* A chain leaves the given memory, or ends at a descriptor of the wrong kind. */
  WAVELIFT_FAULT,
  WAVELIFT_DAMAGED
};

/* ---- Requests ---- */

typedef struct wavelift_file {
  /* Raw code, or any file that `wavelift compile` takes. */
  wavelift_bytes code;
  /* The PS5's header, or nothing. */
  wavelift_bytes header;
} wavelift_file;

typedef struct wavelift_request {
  /* JSON, as in docs/serve.md. */
  const char* options;
  /* One, or those of a pipeline's `stages`. */
  const wavelift_file* files;
  uint32_t file_count;
} wavelift_request;

/* ---- The shader cache ---- */

/* The host's name for a request. It must change with the code and with the options, and need not last beyond a run. */
typedef struct wavelift_key {
  uint64_t code, state;
} wavelift_key;

/* It lives as long as its cache. */
typedef struct wavelift_variant {
  const wavelift_module* modules;
  uint32_t module_count;
  /* JSON. */
  const char* reflection;
  /* For the host, to keep its pipeline in. */
  void* user;
} wavelift_variant;

enum wavelift_status { WAVELIFT_READY, WAVELIFT_NOT_YET, WAVELIFT_FAILED };

typedef struct wavelift_lookup {
  uint32_t status;
  /* Where it is ready: the variant that fits, with its bindings resolved. */
  wavelift_variant* variant;
  /* Where it has failed. It lasts until the next call. */
  const char* message;
} wavelift_lookup;

typedef struct wavelift_cache_options {
  /* The server's program and arguments, ended by a null: {"wavelift", "serve", NULL}. */
  const char* const* command;
  /* Without one, nothing is kept on disk. */
  const char* folder;
  /* 0 is 1,024. */
  uint32_t limit_mib;
  /* JSON: the settings that all requests share, such as the device's profile. */
  const char* host;
  /* A folder of edited shaders, as HASH.spv, or null. */
  const char* replacements;
} wavelift_cache_options;

typedef struct wavelift_cache_counts {
  /* Of this run. */
  uint64_t compiles, round_trips, restarts;
  uint64_t variants, pending;
  /* The entries that another wavelift, or other settings, built, and that are still to be built again. */
  uint64_t rebuilding;
} wavelift_cache_counts;

/* Where a call gives a null or -1, this tells why, until the thread's next failure. */
WAVELIFT_API const char* wavelift_error(void);
WAVELIFT_API uint64_t wavelift_hash(const void* bytes, size_t size, uint64_t seed);

typedef struct wavelift_cache wavelift_cache;

/* Called the first time that a key is seen. What it gives is copied before the lookup returns. */
typedef void (*wavelift_describe)(void* context, wavelift_request* request);

/* Blocks until the entries on disk are loaded. */
WAVELIFT_API wavelift_cache* wavelift_cache_open(const wavelift_cache_options* options);
WAVELIFT_API void wavelift_cache_close(wavelift_cache* cache);
/* Never blocks. There is a draw for each file. Their `memory` must stay usable while the cache is open. */
WAVELIFT_API wavelift_lookup wavelift_cache_find(wavelift_cache* cache, wavelift_key key, const wavelift_draw* draws,
                                                 uint32_t draw_count, wavelift_describe describe, void* context,
                                                 int32_t priority);
/* The same, but it blocks rather than answer WAVELIFT_NOT_YET. */
WAVELIFT_API wavelift_lookup wavelift_cache_wait(wavelift_cache* cache, wavelift_key key, const wavelift_draw* draws,
                                                 uint32_t draw_count, wavelift_describe describe, void* context);
WAVELIFT_API int wavelift_cache_cancel(wavelift_cache* cache, wavelift_key key);
/* Takes in what has been compiled, and waits up to `timeout_ms` if there is nothing. `counts` may be null. */
WAVELIFT_API int wavelift_cache_poll(wavelift_cache* cache, int timeout_ms, wavelift_cache_counts* counts);
/* Every variant that is known, from 0 to `counts.variants`, to make pipelines ahead of play. */
WAVELIFT_API wavelift_variant* wavelift_cache_variant(wavelift_cache* cache, uint64_t index);

/* ---- Without the cache ---- */

typedef struct wavelift_client wavelift_client;

typedef struct wavelift_result {
  /* 0, or the exit code that the command would give. */
  int32_t status;
  const char *message, *details, *reflection, *stats;
  /* The output and the draw program of each module. */
  const wavelift_bytes *code, *programs;
  uint32_t module_count;
} wavelift_result;

WAVELIFT_API wavelift_client* wavelift_client_open(const char* const* command);
WAVELIFT_API void wavelift_client_close(wavelift_client* client);
/* Gives a ticket, or 0 while too many requests are in flight. `draws` is null, or has one for each file. */
WAVELIFT_API int64_t wavelift_client_submit(wavelift_client* client, const wavelift_request* request,
                                            const wavelift_draw* draws, int32_t priority);
/* Starts a request for the programs of a stored reflection. */
WAVELIFT_API int64_t wavelift_client_derive(wavelift_client* client, const char* reflection);
/* Gives 1 and a result to free, or 0 if the request is not done and `wait` is 0. */
WAVELIFT_API int wavelift_client_take(wavelift_client* client, int64_t ticket, int wait, wavelift_result** result);
WAVELIFT_API int wavelift_client_cancel(wavelift_client* client, int64_t ticket);
WAVELIFT_API int wavelift_client_set_priority(wavelift_client* client, int64_t ticket, int32_t priority);
WAVELIFT_API void wavelift_result_free(wavelift_result* result);

typedef struct wavelift_program wavelift_program;

WAVELIFT_API wavelift_program* wavelift_program_load(const void* bytes, size_t size);
WAVELIFT_API void wavelift_program_free(wavelift_program* program);
WAVELIFT_API const wavelift_module* wavelift_program_module(const wavelift_program* program);
/* Gives a `wavelift_verdict`. Unless it fits, `why` gets the reason, if it is not null. */
WAVELIFT_API int wavelift_program_resolve(wavelift_program* program, const wavelift_draw* draw, const char** why);

#ifdef __cplusplus
}
#endif
#endif
