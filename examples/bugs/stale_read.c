/* A device writes a cached buffer, and the CPU reads it without an invalidate. On a board the read
 * is wrong only if the old line happens to be in the cache still. */
#include <simaai/simaai_memory.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  enum { kSize = 4096 };
  simaai_memory_t* camera = simaai_memory_alloc(kSize, SIMAAI_MEM_TARGET_EV74);
  simaai_memory_t* frame =
      simaai_memory_alloc_flags(kSize, SIMAAI_MEM_TARGET_EV74, SIMAAI_MEM_FLAG_CACHED);
  const unsigned char* pixels = simaai_memory_map(frame);

  for (int number = 1; number <= 3; ++number) {
    memset(simaai_memory_map(camera), number, kSize);
    simaai_memory_unmap(camera);
    simaai_memcpy(frame, camera);
#ifdef FIXED
    simaai_memory_invalidate_cache(frame);
#endif
    printf("frame %d holds %d\n", number, pixels[0]); /* finding: stale-read */
  }

  simaai_memory_free(frame);
  simaai_memory_free(camera);
  return 0;
}
