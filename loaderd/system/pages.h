/* Huge pages, where the system has them on request. */

#include <stddef.h>

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>

/* It covers whole pages, since realloc cannot move a mapping that is split. */
static inline void advise_huge_pages(void *start, size_t size) {
    size_t before = (size_t)start % sysconf(_SC_PAGESIZE);
    madvise((char *)start - before, before + size, MADV_HUGEPAGE);
}
#else
static inline void advise_huge_pages(void *start, size_t size) {}
#endif
