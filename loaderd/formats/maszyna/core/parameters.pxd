from loaderd.formats.maszyna.core.frames cimport Frames
from loaderd.formats.maszyna.core.tokens cimport Token


cdef int substitute(Frames frames, Token* token, bint keeps_case) except -1 nogil
