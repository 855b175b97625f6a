/* Device memory for programs that manage it themselves: the interface of simaai-memory-lib 2.1.0,
 * on mlasim's chip. A call that fails returns NULL and sets errno. */
#ifndef SIMAAI_MEMORY_H
#define SIMAAI_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One reference to a block, or to a segment of one. */
typedef struct simaai_memory_t simaai_memory_t;

#define SIMAAI_MEM_TARGET_GENERIC (0) /* Contiguous DRAM, which every device reaches. */
#define SIMAAI_MEM_TARGET_OCM (1)
#define SIMAAI_MEM_TARGET_DMS0 (2) /* The MLA's DRAM. Modalix has only this one of the four. */
#define SIMAAI_MEM_TARGET_DMS1 (3)
#define SIMAAI_MEM_TARGET_DMS2 (4)
#define SIMAAI_MEM_TARGET_DMS3 (5)
#define SIMAAI_MEM_TARGET_EV74 (SIMAAI_MEM_TARGET_GENERIC)
#define SIMAAI_MEM_TARGET_ALL (SIMAAI_MEM_TARGET_EV74)
#define SIMAAI_MEM_TARGET_UNKNOWN SIMAAI_MEM_TARGET_ALL

#define SIMAAI_MEM_FLAG_CACHED (1 << 0) /* Then the program must flush and invalidate. */
#define SIMAAI_MEM_FLAG_RDONLY                                                                     \
  (1 << 1) /* A board's driver does not enforce it, nor does mlasim.                               \
            */
#define SIMAAI_MEM_FLAG_DEFAULT (0x0)

/* EINVAL for a size of 0 or a target that the chip lacks; ENOMEM if the target is full. */
simaai_memory_t* simaai_memory_alloc(unsigned int size, int target);
simaai_memory_t* simaai_memory_alloc_flags(unsigned int size, int target, int flags);

/* One block, cut into 1 to 16 segments with no padding. The first reports the size of them all. */
simaai_memory_t** simaai_memory_alloc_segments(uint32_t* segments, uint32_t num_of_segments,
                                               int target);
simaai_memory_t** simaai_memory_alloc_segments_flags(uint32_t* segments, uint32_t num_of_segments,
                                                     int target, int flags);

/* A further reference to the block or segment that starts at this address. */
simaai_memory_t* simaai_memory_attach(uint64_t phys_addr);

/* These also unmap. A block goes with its last reference. */
void simaai_memory_free(simaai_memory_t* memory);
void simaai_memory_free_segments(simaai_memory_t** segments, unsigned int num_of_segments);

void* simaai_memory_map(simaai_memory_t* memory);
void simaai_memory_unmap(simaai_memory_t* memory);

void* simaai_memory_get_virt(simaai_memory_t* memory); /* NULL while unmapped. */
uint64_t simaai_memory_get_phys(simaai_memory_t* memory);
uint64_t simaai_memory_get_bus(simaai_memory_t* memory); /* As the EV74 addresses it. */
size_t simaai_memory_get_size(simaai_memory_t* memory);
uint32_t simaai_memory_get_target(simaai_memory_t* memory);

/* A flush sends the CPU's stores to DRAM; an invalidate does that too, then drops the cached
 * lines. Neither does anything through an unmapped handle. A size of 0 reaches to the end. The
 * lines are counted in steps of 64 bytes from `offset`, so an unaligned part can miss its last. */
void simaai_memory_flush_cache(simaai_memory_t* memory);
void simaai_memory_flush_cache_part(simaai_memory_t* memory, unsigned int offset,
                                    unsigned int size);
void simaai_memory_invalidate_cache(simaai_memory_t* memory);
void simaai_memory_invalidate_cache_part(simaai_memory_t* memory, unsigned int offset,
                                         unsigned int size);

/* Copies by DMA, past the cache, and returns `dst`. The first takes the smaller of the two sizes.
 */
simaai_memory_t* simaai_memcpy(simaai_memory_t* dst, simaai_memory_t* src);
simaai_memory_t* simaai_memcpy_part(simaai_memory_t* dst, uint64_t dst_offset, simaai_memory_t* src,
                                    uint64_t src_offset, uint64_t size);

#ifdef __cplusplus
}
#endif

#endif
