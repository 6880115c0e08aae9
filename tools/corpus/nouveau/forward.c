// Preloaded in front of Mesa's fake nouveau device. It tells the parent process of each allocation and each command
// buffer, and waits until the parent has run the commands. See link.ts.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdint.h>
#include <unistd.h>

enum { FROM_PARENT = 3, TO_PARENT = 4 };
enum { ALLOCATION, COMMANDS, WAITING };
struct message { uint64_t kind, handle, address, size, file_offset; };

// The parts of the kernel's nouveau interface that are needed here.
enum { GEM_NEW = 0x80, GEM_PUSHBUF = 0x81 };
struct gem_info { uint32_t handle, domain; uint64_t size, address, map_handle; uint32_t tile[2]; };
struct push_object { uint64_t private; uint32_t handle, domains[3], presumed[2]; uint64_t address; };
struct push { uint32_t object, padding; uint64_t offset, length; };
struct pushbuf { uint32_t channel, object_count; struct push_object *objects; uint32_t relocation_count, push_count;
                 void *relocations; struct push *pushes; };

static void tell(struct message message) {
  if (write(TO_PARENT, &message, sizeof message) != sizeof message) _exit(1);
}

static void submit(const struct pushbuf *pushbuf) {
  for (const struct push *push = pushbuf->pushes; push < pushbuf->pushes + pushbuf->push_count; push++)
    tell((struct message){COMMANDS, pushbuf->objects[push->object].handle, push->offset, push->length & 0x7fffff});
  tell((struct message){WAITING});
  char done;
  if (read(FROM_PARENT, &done, 1) != 1) _exit(1);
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
  const struct gem_info *info = argument;
  if ((command & 0xff) == GEM_NEW) tell((struct message){ALLOCATION, info->handle, info->address, info->size, info->map_handle});
  if ((command & 0xff) == GEM_PUSHBUF) submit(argument);
  return result;
}
