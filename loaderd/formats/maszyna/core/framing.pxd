from loaderd.formats.maszyna.core.stream cimport TokenStream


cdef struct Extent:
    int type      # the keyword that says what the statement is, or K_UNKNOWN
    int body      # the index of its first field after the header
    Py_ssize_t end  # the index after its last field
    bint closed


cdef struct Framer:
    bint never_closed[2]  # for `description` and `test`: no terminator is left in the input


cdef int frame_statement(TokenStream stream, Framer* framer, Extent* extent) except -1 nogil
