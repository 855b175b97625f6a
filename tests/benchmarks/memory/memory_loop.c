/* memory_loop bytes|words|overwrite ROUNDS MIB: correct use of two cached buffers of MIB MiB each.
 * Prints its peak resident memory in KiB. */
#include <simaai/simaai_memory.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int by_words;

static void fill(void* data, size_t size, uint64_t round) {
  if (by_words) {
    for (size_t index = 0; index < size / 8; ++index) {
      ((uint64_t*)data)[index] = round + index;
    }
  } else {
    for (size_t index = 0; index < size; ++index) {
      ((uint8_t*)data)[index] = (uint8_t)(round + index);
    }
  }
}

static int holds(const void* data, size_t size, uint64_t round) {
  uint64_t wrong = 0;
  if (by_words) {
    for (size_t index = 0; index < size / 8; ++index) {
      wrong |= ((const uint64_t*)data)[index] ^ (round + index);
    }
  } else {
    for (size_t index = 0; index < size; ++index) {
      wrong |= ((const uint8_t*)data)[index] ^ (uint8_t)(round + index);
    }
  }
  return wrong == 0;
}

int main(int count, char** arguments) {
  if (count != 4) {
    return 2;
  }
  by_words = strcmp(arguments[1], "words") == 0;
  const int overwrites = strcmp(arguments[1], "overwrite") == 0;
  const unsigned size = (unsigned)atoi(arguments[3]) << 20U;
  simaai_memory_t* source = simaai_memory_alloc_flags(size, 0, SIMAAI_MEM_FLAG_CACHED);
  simaai_memory_t* target = simaai_memory_alloc_flags(size, 0, SIMAAI_MEM_FLAG_CACHED);
  void* in = simaai_memory_map(source);
  void* out = simaai_memory_map(target);
  int right = 1;
  for (int round = atoi(arguments[2]); round > 0; --round) {
    fill(in, size, round);
    simaai_memory_flush_cache(source);
    simaai_memcpy(target, source);
    if (overwrites) {
      fill(out, size, round);
      simaai_memory_flush_cache(target);
    } else {
      simaai_memory_invalidate_cache(target);
    }
    right &= holds(out, size, round);
  }
  simaai_memory_free(source);
  simaai_memory_free(target);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
  return right ? 0 : 1;
}
