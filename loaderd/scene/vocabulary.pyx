"""One `str` for each distinct text. A scenery names the same few files tens of thousands of times."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memchr

from loaderd.scene.buffers cimport Interner, intern, release_interner


@cython.final
cdef class Vocabulary:
    cdef Interner ids
    cdef list words

    def __cinit__(self):
        self.words = []

    def __dealloc__(self):
        release_interner(&self.ids)

    cdef str word(self, const char* text, size_t size):
        cdef Py_ssize_t id = intern(&self.ids, text, size)
        if id == len(self.words):
            self.words.append(text[:size].decode("utf-8", "replace"))
        return self.words[id]

    def lines(self, str text not None):
        """Empty lines are left out."""
        cdef Py_ssize_t size = 0
        cdef const char* start = PyUnicode_AsUTF8AndSize(text, &size)
        cdef const char* end = start + size
        cdef const char* stop
        cdef list found = []
        while start < end:
            stop = <const char*>memchr(start, c'\n', end - start) or end
            if stop > start:
                found.append(self.word(start, stop - start))
            start = stop + 1
        return found
