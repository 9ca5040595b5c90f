from libc.stdint cimport int32_t

from loaderd.formats.maszyna.core.fields cimport Value
from loaderd.formats.maszyna.core.rules cimport Rule
from loaderd.formats.maszyna.core.statement cimport Statement
from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.buffers cimport Buffer
from loaderd.scene.packing cimport Bytes


cdef int read_path(Statement statement, int flags, Buffer* out, Buffer* look) except -1 nogil
cdef double sag_of(const Rule* rule, const Value* fields) noexcept nogil
cdef int32_t spans_of(const Rule* rule, const Value* fields) noexcept nogil
cdef double distance(Vector one, Vector other) noexcept nogil
cdef int pack_vector(Buffer* out, Vector vector) except -1 nogil
cdef Vector unpack_vector(Bytes* data) noexcept nogil
