cdef void prefer_huge_pages(void* start, size_t size) noexcept nogil
