/* memory_loop loop|overwrite ROUNDS MIB: correct use of two cached buffers of MIB MiB each.
 * Prints its peak resident memory in KiB. */
#include <simaai/simaai_memory.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void fill(uint64_t* words, size_t count, uint64_t round) {
  for (size_t index = 0; index < count; ++index) {
    words[index] = round + index;
  }
}

static int holds(const uint64_t* words, size_t count, uint64_t round) {
  uint64_t wrong = 0;
  for (size_t index = 0; index < count; ++index) {
    wrong |= words[index] ^ (round + index);
  }
  return wrong == 0;
}

int main(int count, char** arguments) {
  if (count != 4) {
    return 2;
  }
  const int overwrites = strcmp(arguments[1], "overwrite") == 0;
  const unsigned size = (unsigned)atoi(arguments[3]) << 20U;
  const size_t words = size / sizeof(uint64_t);
  simaai_memory_t* source = simaai_memory_alloc_flags(size, 0, SIMAAI_MEM_FLAG_CACHED);
  simaai_memory_t* target = simaai_memory_alloc_flags(size, 0, SIMAAI_MEM_FLAG_CACHED);
  uint64_t* in = simaai_memory_map(source);
  uint64_t* out = simaai_memory_map(target);
  int right = 1;
  for (int round = atoi(arguments[2]); round > 0; --round) {
    fill(in, words, round);
    simaai_memory_flush_cache(source);
    simaai_memcpy(target, source);
    if (overwrites) {
      fill(out, words, round);
      simaai_memory_flush_cache(target);
    } else {
      simaai_memory_invalidate_cache(target);
    }
    right &= holds(out, words, round);
  }
  simaai_memory_free(source);
  simaai_memory_free(target);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_maxrss);
  return right ? 0 : 1;
}
