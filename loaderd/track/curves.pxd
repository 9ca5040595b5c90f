cdef double arc_length(const double* points) noexcept nogil
