/* GCC's extensions that the Cython modules use, for Microsoft's compiler. */

#include <intrin.h>
#include <stdlib.h>

#define __attribute__(ignored)
#define __builtin_bswap64 _byteswap_uint64

static __inline int __builtin_clzll(unsigned long long value) {
    unsigned long highest;
    _BitScanReverse64(&highest, value);
    return 63 - (int)highest;
}
