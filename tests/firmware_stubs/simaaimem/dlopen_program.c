/* Reads a stale byte through a library that it was not linked to. */
#include <dlfcn.h>

int main(void) {
  void* library = dlopen("libsimaaimem.so.2", RTLD_LAZY | RTLD_LOCAL);
  if (library == 0) {
    return 1;
  }
  void* (*allocate)(unsigned, int, int) = dlsym(library, "simaai_memory_alloc_flags");
  void* (*copy)(void*, void*) = dlsym(library, "simaai_memcpy");
  void* (*map)(void*) = dlsym(library, "simaai_memory_map");
  void* block = allocate(64, 0, 1);
  copy(block, allocate(64, 0, 0));
  return *(volatile char*)map(block); /* finding: dlopen */
}
