"""The files that one reading of a part meets. Python is asked once for each spelling, and for each twin.

The includes that stand in the part's own file are known from the start, so that most parts are read
from end to end without the GIL.
"""

cimport cython
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_AsUTF8AndSize

from loaderd.formats.maszyna.core.tokens cimport SHORT_SIZE, spell, text_of, tokens_in
from loaderd.scene.buffers cimport append, intern, key_count, release, release_interner

import sys

from loaderd.scene.errors import LoadError


@cython.final
cdef class Included:
    """What the path of an include leads to."""

    def __cinit__(self, str written not None, file, path, is_template, error=None, digest=None):
        self.written, self.file, self.path = written, sys.intern(file), path
        self.is_template, self.error, self.digest = is_template, error, digest
        self.spelling = PyUnicode_AsUTF8AndSize(written, &self.spelling_size)

    def __reduce__(self):
        return Included, (self.written, self.file, self.path, self.is_template, self.error, self.digest)

    def __repr__(self):
        return repr((self.path, self.error, self.digest))

    def keep(self, Twin twin):
        """A twin is never replaced, since other threads may be reading it."""
        if self.twin is None:
            self.twin = twin

    def allow_skipping(self, uint32_t parameters, uint64_t numbers):
        """The first pass need not read this template, if it gets the parameters that `OnlyVisuals` names."""
        self.parameters, self.numbers, self.may_skip = parameters, numbers, True


@cython.final
cdef class SourceFiles:
    def __cinit__(self, host):
        cdef Included included
        self.host, self.wants_places = host, host.wants_places
        self.learned, self.twins = [host.own], {}
        if not self.load(self.add(<Included?>self.learned[0])):
            raise self.twins[0]
        self.expected = () if self.wants_places else host.includes()
        self.unlisted, self.unlisted_count = PySequence_Fast_ITEMS(self.expected), len(self.expected)
        for included in self.expected:
            if included.digest is not None and included.twin is None:
                self.open(included)

    def __dealloc__(self):
        release(&self.table)
        release(&self.by_spelling)
        release_interner(&self.spellings)
        release_interner(&self.names)

    cdef Included included(self, int32_t index):
        return <Included>(<SourceFile*>self.table.data)[index].included

    cdef int32_t add(self, Included included) except -1 nogil:
        cdef PyObject* file = <PyObject*>included.file
        cdef size_t index = intern(&self.names, &file, sizeof(file))
        cdef SourceFile source = SourceFile(
            <PyObject*>included, NULL, NULL, NULL, False, included.is_template, False, False, 0, False
        )
        if index * sizeof(SourceFile) == self.table.size:
            append(&self.table, &source, sizeof(SourceFile))
        return index

    cdef int32_t known(self, const Token* path) except -2 nogil:
        """Return the index of the file that a path names. After a -1, `learn` must be called."""
        cdef char room[SHORT_SIZE]
        cdef size_t size = 0
        while self.unlisted_count:
            self.unlisted_count -= 1
            self.list_spelling(<Included>self.unlisted[self.unlisted_count])
        cdef const char* text = spell(path, False, room, &size)
        cdef size_t spelling = intern(&self.spellings, text, size)
        if spelling * sizeof(int32_t) >= self.by_spelling.size:
            return -1
        return (<int32_t*>self.by_spelling.data)[spelling]

    cdef int list_spelling(self, Included included) except -1 nogil:
        cdef size_t count = key_count(&self.spellings)
        cdef int32_t index = self.add(included)
        if <size_t>intern(&self.spellings, included.spelling, included.spelling_size) == count:
            append(&self.by_spelling, &index, sizeof(int32_t))
        return 0

    cdef int32_t learn(self, const Token* path, place) except -1:
        self.learned.append(self.host.find(text_of(path, False)))
        cdef int32_t index = self.add(<Included?>self.learned[-1])
        if place is not None:
            self.host.check(self.included(index), place)
        append(&self.by_spelling, &index, sizeof(int32_t))
        return index

    cdef int load(self, int32_t index) except -1 nogil:
        """Get a file's twin if that has not been tried yet, and return whether it has one."""
        cdef SourceFile* source = <SourceFile*>self.table.data + index
        if source.start != NULL or source.failed:
            return not source.failed
        if (<Included>source.included).twin is not None:
            return point_at(source, (<Included>source.included).twin)
        return self.fetch(index, source)

    cdef int fetch(self, int32_t index, SourceFile* source) except -1 with gil:
        twin = self.twins[index] = self.open(<Included>source.included)
        source.failed = not isinstance(twin, Twin)
        return not source.failed and point_at(source, twin)

    cdef object open(self, Included included):
        try:
            return self.host.open(included)
        except LoadError as error:
            return LoadError(*error.args)  # without the traceback, and all that it holds


cdef inline bint point_at(SourceFile* source, Twin twin) noexcept nogil:
    source.start, source.end, source.words = twin.start, twin.end, tokens_in(&twin.words)
    source.lost_letters_line = twin.lost_letters_line
    return True
