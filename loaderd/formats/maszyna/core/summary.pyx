"""Tells from a twin alone whether the first pass can leave it out."""

from libc.math cimport signbit
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from loaderd.formats.maszyna.core.codes cimport VISUAL_RUN, RunHeader
from loaderd.formats.maszyna.core.decoding cimport FILE_ENDS, GOT_TOKEN, Cursor, decode
from loaderd.formats.maszyna.core.syntax cimport are_inert
from loaderd.formats.maszyna.core.tokens cimport (
    FOLDS, K_END, K_ENDGROUP, K_ENDORIGIN, K_ENDSCALE, K_INCLUDE, K_ROTATE, K_SCALE, NUMBER, PLACEHOLDER,
    SHORT, SYNTAX, Token, is_transform, text_of, tokens_in,
)
from loaderd.formats.maszyna.core.transforms cimport STACK_COUNT, stack_of
from loaderd.formats.maszyna.core.twin cimport Twin
from loaderd.scene.buffers cimport Buffer, Interner, claim, intern, key_count, release, release_interner

cdef enum:
    MAX_NESTING = 16
    MAX_PARAMETERS = 64


cdef struct Uses:
    Token path
    size_t count
    size_t fewest_parameters


cdef class Scan:
    cdef Cursor cursor
    cdef size_t parameters  # the highest that the file uses
    cdef int depths[<int>STACK_COUNT]
    cdef bint is_rotated
    cdef uint64_t numbers  # a bit for each parameter that a transform takes
    cdef bint may_report  # whether a transform may be at fault although those are numbers
    cdef Interner paths
    cdef Buffer uses  # Uses, by path

    def __dealloc__(self):
        release_interner(&self.paths)
        release(&self.uses)

    cdef int read_all(self) except -1 nogil:
        cdef Token token = Token(0, NULL, 0, 0, 0, 0, 0, 0, 0)
        cdef RunHeader run
        cdef int status, stack
        while (status := decode(&self.cursor, &token)) != FILE_ENDS:
            if status == VISUAL_RUN:
                memcpy(&run, self.cursor.at, sizeof(RunHeader))
                self.cursor.at += sizeof(RunHeader) + run.size
                self.parameters = max(self.parameters, <size_t>run.parameters)
            elif status != GOT_TOKEN:
                return False
            elif token.keyword == K_INCLUDE:
                if not self.read_include():
                    return False
            elif not self.read_transform(token.keyword):
                return False
        for stack in range(STACK_COUNT):
            if self.depths[stack]:
                return False
        return not self.is_rotated

    cdef bint read_transform(self, int keyword) noexcept nogil:
        cdef Token token = Token(0, NULL, 0, 0, 0, 0, 0, 0, 0)
        cdef bint is_zero = True
        cdef int field
        cdef int* depth = self.depths + stack_of(keyword)
        if not is_transform(keyword):
            return False
        for field in range(SYNTAX[keyword].fields):
            if decode(&self.cursor, &token) != GOT_TOKEN or not (token.flags & NUMBER or token.parameter):
                return False
            self.parameters = max(self.parameters, <size_t>token.parameter)
            self.numbers |= 1ULL << token.parameter >> 1
            self.may_report |= keyword == K_SCALE or not (token.parameter or token.flags & SHORT)
            is_zero &= not (token.parameter or token.value or signbit(token.value))
        if keyword == K_ROTATE:
            self.is_rotated = not is_zero
            return True
        depth[0] += -1 if keyword in (K_ENDORIGIN, K_ENDSCALE, K_ENDGROUP) else 1
        return 0 <= depth[0] <= MAX_NESTING

    cdef int read_include(self) except -1 nogil:
        cdef Token path, token
        cdef size_t parameters = 0, index
        if decode(&self.cursor, &path) != GOT_TOKEN or path.keyword or path.flags & (NUMBER | PLACEHOLDER):
            return False
        while True:
            if decode(&self.cursor, &token) != GOT_TOKEN or token.flags & PLACEHOLDER:
                return False
            if token.keyword == K_END and not token.flags & FOLDS:
                break
            if not are_inert(&token, 1) or parameters == MAX_PARAMETERS:
                return False
            parameters += 1
        index = intern(&self.paths, &path.text, sizeof(path.text))
        if index * sizeof(Uses) == self.uses.size:
            (<Uses*>claim(&self.uses, sizeof(Uses)))[0] = Uses(path, 0, parameters)
        cdef Uses* uses = <Uses*>self.uses.data + index
        uses.count += 1
        uses.fewest_parameters = min(uses.fewest_parameters, parameters)
        return parameters > 0


def only_visuals(Twin twin not None):
    """Return None unless a file has only unnamed visual nodes, transforms that it undoes, and includes.

    Those includes have parameters, none of which could be taken for a keyword. The result is the
    rest of the fields of `OnlyVisuals`.
    """
    cdef Scan scan = Scan()
    cdef bint passes
    scan.cursor = Cursor(twin.start, twin.end, tokens_in(&twin.words), 1, 0)
    with nogil:
        passes = scan.read_all()
    if not passes or twin.lost_letters_line:
        return None
    cdef Uses* uses = <Uses*>scan.uses.data
    return scan.parameters, [
        (text_of(&uses[index].path, False), uses[index].count, uses[index].fewest_parameters)
        for index in range(key_count(&scan.paths))
    ], None if scan.may_report else scan.numbers
