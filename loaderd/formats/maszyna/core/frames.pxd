from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from loaderd.formats.maszyna.core.sources cimport Source, Sources
from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.scene.buffers cimport Buffer, Interner


cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    const Token* words
    uint32_t line
    int32_t frame


cdef struct Frame:
    Cursor resume            # in the including file; its frame is -1 for the outermost
    uint32_t include_line
    int32_t source
    uint32_t depth
    uint32_t first_token     # the include's own tokens, in `arguments`
    uint32_t tokens_end
    uint32_t first_parameter  # the parameters in force, which may be inherited
    uint32_t parameter_count
    uint32_t text_end
    bint harmless            # no parameter in force is long, or is a keyword other than `none`
    bint drawn
    bint plain               # reached with no parameter, draw or repeat, so its includes may be parts
    int32_t site             # its index in `sites`, or -1 until a record stands in it


# A frame, as much of it as the place of a record needs. `Places` in groups.py reads these.
cdef struct FrameSite:
    int32_t source
    int32_t outer  # -1 for the outermost
    uint32_t include_line


cdef struct ReportKey:
    const char* code  # NULL for a file that cannot be read
    int32_t source
    uint32_t line


cdef class Frames:
    cdef Sources sources
    cdef Cursor cursor
    cdef Buffer frames     # Frame
    cdef Buffer arguments  # Token
    cdef Buffer sites      # FrameSite
    cdef char* text
    cdef size_t text_size
    cdef uint64_t outer_chain
    cdef readonly int64_t spent
    cdef public int64_t allowance

    cdef Interner tallies
    cdef Buffer counts  # uint32_t, by tally
    cdef Buffer undo    # uint32_t, the tallies raised since the statement began
    cdef dict reports
    cdef Py_ssize_t report_count
    cdef bint muted
    cdef bint has_point
    cdef double x, y, z  # where the statement is in the world, for its reports

    cdef int enter(self, const Frame* frame) except -1 nogil
    cdef void settle(self) noexcept nogil
    cdef void rewind(self, Cursor start) noexcept nogil
    cdef char* claim_text(self, size_t size) except NULL nogil
    cdef int spend(self, int64_t cost) except -1 nogil
    cdef int refuse(self, const char* what) except -1 with gil
    cdef uint64_t chain_of(self, int32_t frame) noexcept nogil
    cdef uint64_t hash_tokens(self, uint64_t state, const Token* tokens, Py_ssize_t count) noexcept nogil
    cdef Py_ssize_t tally(self, const void* key, size_t size) except -1 nogil
    cdef int report(self, const char* code, const Token* at, const Token* about) except -1 nogil
    cdef int report_for_file(self, const char* code, const Token* at) except -1 nogil
    cdef int report_source(self, const Token* at, int32_t source) except -1 nogil
    cdef int count_report(self, ReportKey key, const Token* at, const Token* about) except -1 nogil
    cdef int describe_report(
        self, Py_ssize_t tally, ReportKey key, const Token* at, const Token* about
    ) except -1 with gil
    cdef int32_t site_of(self, int32_t frame) except -1 nogil
    cdef object place_of(self, int32_t frame, uint32_t line)


cdef inline void stand_at(Frames self, double x, double y, double z) noexcept nogil:
    self.has_point, self.x, self.y, self.z = True, x, y, z


cdef inline Frame* frame_at(Frames self, int32_t index) noexcept nogil:
    return <Frame*>self.frames.data + index


cdef inline Source* source_at(Frames self, int32_t index) noexcept nogil:
    return <Source*>self.sources.table.data + index
