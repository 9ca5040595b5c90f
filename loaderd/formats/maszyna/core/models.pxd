from loaderd.formats.maszyna.core.layer cimport Layer
from loaderd.formats.maszyna.core.statement cimport Statement


cdef int read_model(Statement statement, Layer layer) except -1 nogil
