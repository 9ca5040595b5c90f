/* GCC's extensions that the Cython modules use, for Microsoft's compiler. */

#include <intrin.h>
#include <stdlib.h>

#define __attribute__(ignored)
#define __builtin_bswap64 _byteswap_uint64
#define __sync_lock_test_and_set _InterlockedExchange
#define __sync_lock_release(lock) _InterlockedExchange(lock, 0)

static __inline int __builtin_clzll(unsigned long long value) {
    unsigned long highest;
    _BitScanReverse64(&highest, value);
    return 63 - (int)highest;
}
