cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from loaderd.formats.maszyna.core.decoding cimport Cursor
from loaderd.formats.maszyna.core.sources cimport SourceFile, SourceFiles
from loaderd.formats.maszyna.core.tokens cimport Token
from loaderd.scene.buffers cimport Buffer, Interner


cdef enum Start:
    AT_STATEMENT
    AT_PART      # an include that may be a part is pending
    AT_VISUALS   # an include is pending that has nothing for the first pass
    AT_FILE_END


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
    bint has_inert_parameters  # no parameter in force is long, or is a keyword other than `none`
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


@cython.final
cdef class TokenStream:
    cdef Buffer statement  # Token
    cdef Cursor start
    cdef readonly bint ran_out  # whether input ended inside a statement
    cdef bint jumped

    cdef SourceFiles sources
    cdef Cursor cursor
    cdef Buffer frames     # Frame
    cdef Buffer arguments  # Token
    cdef Buffer sites      # FrameSite
    cdef char first_text[2048]  # Most statements need no more, and `text` is costly to allocate.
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

    cdef Frame pending  # the file that the last include names
    cdef Token keyword  # that include's own first token
    cdef uint64_t seed
    cdef object chooser
    cdef bint has_chooser
    cdef bint skips_traction
    cdef readonly bint drew

    cdef int begin(self, int jumped_mark) except -1 nogil
    cdef int pull(self, int terminator, Py_ssize_t limit) except -1 nogil
    cdef int interpret(self, Token* token) except -1 nogil
    cdef int cut_at(self, Py_ssize_t count) except -1 nogil
    cdef void settle(self) noexcept nogil
    cdef void rewind(self, Cursor start) noexcept nogil

    cdef int enter(self, const Frame* frame) except -1 nogil
    cdef bint leave(self) noexcept nogil
    cdef int spend(self, int64_t cost) except -1 nogil
    cdef int refuse(self, const char* what) except -1 with gil
    cdef char* claim_text(self, size_t size) except NULL nogil

    cdef int read_include(self, const Token* keyword) except -1 nogil
    cdef int32_t learn_source(self, const Token* path) except -1 with gil
    cdef bint has_only_visuals(self) noexcept nogil
    cdef int skip_pending(self) except -1 nogil
    cdef int open_pending(self) except -1 nogil
    cdef Py_ssize_t read_arguments(self) except -2 nogil
    cdef int report_unfinished(self, const Token* tokens, Py_ssize_t count, bint too_long) except -1 nogil
    cdef int drop_arguments(self, Py_ssize_t count, Py_ssize_t first, Cursor start) except -1 nogil
    cdef bint repeats_itself(self) noexcept nogil

    cdef Py_ssize_t draw(self, const Token* statement, Py_ssize_t count, Py_ssize_t opening) except -2 nogil
    cdef int take_seed(self) except -1 with gil
    cdef Py_ssize_t chosen(self, const Token* tokens, Py_ssize_t opening, Py_ssize_t end) except -2 with gil
    cdef uint64_t chain_of(self, int32_t index) noexcept nogil
    cdef uint64_t hash_tokens(self, uint64_t state, const Token* tokens, Py_ssize_t count) noexcept nogil

    cdef Py_ssize_t tally(self, const void* key, size_t size) except -1 nogil
    cdef int report(self, const char* code, const Token* at, const Token* about) except -1 nogil
    cdef int report_for_file(self, const char* code, const Token* at) except -1 nogil
    cdef int report_source(self, const Token* at, int32_t source) except -1 nogil
    cdef int count_report(self, ReportKey key, const Token* at, const Token* about) except -1 nogil
    cdef int describe_report(
        self, Py_ssize_t tally, ReportKey key, const Token* at, const Token* about
    ) except -1 with gil
    cdef int32_t site_of(self, int32_t index) except -1 nogil
    cdef object place_of(self, int32_t index, uint32_t line)


cdef inline void set_position(TokenStream self, double x, double y, double z) noexcept nogil:
    self.has_point, self.x, self.y, self.z = True, x, y, z


cdef inline Frame* frame_at(TokenStream self, int32_t index) noexcept nogil:
    return <Frame*>self.frames.data + index


cdef inline SourceFile* source_at(TokenStream self, int32_t index) noexcept nogil:
    return <SourceFile*>self.sources.table.data + index
