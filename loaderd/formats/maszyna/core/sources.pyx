"""The files that one replay meets. Python is asked once for each spelling, and once for each twin."""

cimport cython

from loaderd.formats.maszyna.core.tokens cimport SHORT_SIZE, spell, text_of, tokens_in
from loaderd.formats.maszyna.core.twin cimport Twin
from loaderd.scene.buffers cimport append, intern, release, release_interner

from loaderd.scene.errors import LoadError


@cython.final
cdef class SourceFiles:
    def __cinit__(self, host):
        self.host, self.wants_places = host, host.wants_places
        self.ask, self.question = host.ask, host.question
        self.by_file = {}
        self.included, self.files = [], []
        self.twins = {}

    def __dealloc__(self):
        release(&self.table)
        release(&self.by_spelling)
        release_interner(&self.spellings)

    cdef int32_t add(self, included) except -1:
        file = included.file
        cdef int32_t index = self.by_file.setdefault(file, len(self.files))
        cdef bint is_template = included.is_template
        if index == len(self.files):
            self.files.append(file)
            self.included.append(included)
            source = SourceFile(NULL, NULL, NULL, False, is_template, False, False, 0, False)
            append(&self.table, &source, sizeof(SourceFile))
        return index

    cdef int32_t known(self, const Token* path) except -2 nogil:
        """Return the index of the file that a path names. After a -1, `learn` must be called."""
        cdef char room[SHORT_SIZE]
        cdef size_t size = 0
        cdef const char* text = spell(path, False, room, &size)
        cdef size_t spelling = intern(&self.spellings, text, size)
        if spelling * sizeof(int32_t) >= self.by_spelling.size:
            return -1
        return (<int32_t*>self.by_spelling.data)[spelling]

    cdef int32_t learn(self, const Token* path, place) except -1:
        cdef int32_t index = self.add(self.ask(self.question + (text_of(path, False),)))
        if place is not None:
            self.host.check(self.included[index], place)
        append(&self.by_spelling, &index, sizeof(int32_t))
        return index

    cdef int load(self, int32_t index) except -1 nogil:
        """Get a file's twin if that has not been tried yet, and return whether it has one."""
        cdef SourceFile* source = <SourceFile*>self.table.data + index
        if source.start == NULL and not source.failed:
            self.fetch(index, source)
        return not source.failed

    cdef int fetch(self, int32_t index, SourceFile* source) except -1 with gil:
        cdef Twin twin
        try:
            included = self.included[index]
            twin = self.twins[index] = <Twin?>(included.twin or self.host.open(included))
            source.start, source.end, source.words = twin.start, twin.end, tokens_in(&twin.words)
            source.lost_letters_line = twin.lost_letters_line
        except LoadError as error:
            self.twins[index] = LoadError(*error.args)  # without the traceback, and all that it holds
            source.failed = True
        return 0
