// Preloaded in front of Mesa's fake nouveau device. It hands each command buffer that the driver submits to the parent
// process, and serves the parent's reads and writes of the GPU's memory until the parent has run it. See link.ts.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FROM_PARENT = 3, TO_PARENT = 4, MOST_OBJECTS = 65536 };
enum { DONE, READ, WRITE };
struct request { uint64_t action, address, length; };

// The parts of the kernel's nouveau interface that are needed here.
enum { GEM_NEW = 0x80, GEM_PUSHBUF = 0x81 };
struct gem_info { uint32_t handle, domain; uint64_t size, address, map_handle; uint32_t tile[2]; };
struct push_object { uint64_t private; uint32_t handle, domains[3], presumed[2]; uint64_t address; };
struct push { uint32_t object, padding; uint64_t offset, length; };
struct pushbuf { uint32_t channel, object_count; struct push_object *objects; uint32_t relocation_count, push_count;
                 void *relocations; struct push *pushes; };

static struct object { uint64_t address, size; uint8_t *bytes; } objects[MOST_OBJECTS];
static unsigned object_count, by_handle[MOST_OBJECTS];

static void transfer(int sending, void *bytes, uint64_t length) {
  for (uint8_t *at = bytes; length;) {
    ssize_t moved = sending ? write(TO_PARENT, at, length) : read(FROM_PARENT, at, length);
    if (moved <= 0) _exit(1);
    at += moved;
    length -= moved;
  }
}

// Mapped at once, since the handle may be closed before the GPU is done with it.
static void add_object(int fd, const struct gem_info *info) {
  if (object_count == MOST_OBJECTS || info->handle >= MOST_OBJECTS) abort();
  uint8_t *bytes = mmap(0, info->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, info->map_handle);
  if (bytes == MAP_FAILED) abort();
  by_handle[info->handle] = object_count;
  objects[object_count++] = (struct object){info->address, info->size, bytes};
}

// Answers with how much of the range lies in one object, then moves that much.
static void serve(const struct request *request) {
  uint64_t length = 0;
  uint8_t *bytes = 0;
  for (unsigned i = object_count; i-- && !bytes;) {
    uint64_t offset = request->address - objects[i].address;
    if (offset >= objects[i].size) continue;
    bytes = objects[i].bytes + offset;
    length = request->length < objects[i].size - offset ? request->length : objects[i].size - offset;
  }
  transfer(1, &length, sizeof length);
  transfer(request->action == READ, bytes, length);
}

static void submit(const struct pushbuf *pushbuf) {
  for (unsigned i = 0; i < pushbuf->push_count; i++) {
    const struct push *push = &pushbuf->pushes[i];
    const struct object *object = &objects[by_handle[pushbuf->objects[push->object].handle]];
    uint64_t range[2] = {object->address + push->offset, push->length & 0x7fffff};
    transfer(1, range, sizeof range);
    for (struct request request; transfer(0, &request, sizeof request), request.action != DONE;) serve(&request);
  }
}

int ioctl(int fd, unsigned long command, ...) {
  static int (*next)(int, unsigned long, ...);
  if (!next) next = dlsym(RTLD_NEXT, "ioctl");
  va_list arguments;
  va_start(arguments, command);
  void *argument = va_arg(arguments, void *);
  va_end(arguments);
  int result = next(fd, command, argument);
  if (result || (command >> 8 & 0xff) != 'd') return result;
  if ((command & 0xff) == GEM_NEW) add_object(fd, argument);
  if ((command & 0xff) == GEM_PUSHBUF) submit(argument);
  return result;
}
