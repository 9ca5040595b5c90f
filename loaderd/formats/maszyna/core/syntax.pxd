from loaderd.formats.maszyna.core.tokens cimport Token


cdef enum:
    NODE_HEADER = 5   # node rangeMax rangeMin name type
    EVENT_HEADER = 3  # event name type


cdef Py_ssize_t header_ending_at(const Token* tokens, Py_ssize_t last) noexcept nogil
cdef Py_ssize_t first_directive(
    const Token* tokens, Py_ssize_t start, Py_ssize_t count, int owner
) noexcept nogil
cdef bint keeps_case(const Token* tokens, Py_ssize_t index) noexcept nogil
cdef bint names_scenery_file(const Token* token) noexcept nogil
cdef Py_ssize_t statement_within(const Token* tokens, Py_ssize_t last, const Token* keyword) noexcept nogil
cdef bint are_inert(const Token* parameters, Py_ssize_t count) noexcept nogil
cdef Py_ssize_t set_end(const Token* tokens, Py_ssize_t at, Py_ssize_t count) noexcept nogil
cdef Py_ssize_t entry_count(const Token* tokens, Py_ssize_t opening, Py_ssize_t count) noexcept nogil
