"""The tokens of a file, with includes spliced in and parameters replaced, one statement at a time."""

cimport cython

from loaderd.formats.maszyna.core.decoding cimport *
from loaderd.formats.maszyna.core.frames cimport Frame, frame_at, source_at
from loaderd.formats.maszyna.core.parameters cimport substitute
from loaderd.formats.maszyna.core.syntax cimport keeps_case
from loaderd.formats.maszyna.core.tokens cimport *
from loaderd.scene.buffers cimport claim, grow, release

cdef enum:
    MAX_STATEMENT_TOKENS = 1 << 23
    REREAD_COST = 4  # bytes of expansion for each token that is read in vain


@cython.final
cdef class Stream(Includes):
    def __dealloc__(self):
        release(&self.statement)

    cdef int begin(self, int jumped_mark) except -1 nogil:
        """Go to the next statement and read its first token, jumping over runs with one mark."""
        cdef Token token
        cdef int status
        cdef Frame* frame
        while True:
            self.settle()
            self.statement.size = 0
            self.start = self.cursor
            status = decode(&self.cursor, &token)
            if status == FILE_ENDS:
                return AT_FILE_END
            if status != GOT_TOKEN:
                self.jumped |= status == jumped_mark
                pass_mark(self, status, status == jumped_mark)
                continue
            if token.flags & PLACEHOLDER:
                substitute(self, &token, False)
            if token.keyword != K_INCLUDE:
                (<Token*>claim(&self.statement, sizeof(Token)))[0] = token
                return AT_STATEMENT
            if self.read_include(&token):
                frame = &self.pending
                if frame_at(self, self.cursor.frame).plain and not (
                    frame.parameter_count or frame.drawn or source_at(self, frame.source).offered
                ):
                    source_at(self, frame.source).offered = True
                    return AT_PART
                self.open_pending()

    cdef bint leave(self) noexcept nogil:
        """Return to the including file, if there is one."""
        cdef Frame* frame = frame_at(self, self.cursor.frame)
        if frame.resume.frame < 0:
            return False
        self.cursor = frame.resume
        return True

    cdef int pull(self, int terminator, Py_ssize_t limit) except -1 nogil:
        """Append tokens up to a terminator, a type or a total of `limit`. False if input ends first."""
        cdef Cursor cursor
        cdef Token* token
        cdef Token* room_end
        cdef Py_ssize_t capacity
        cdef int status
        while token_count(&self.statement) < limit:
            if token_count(&self.statement) > MAX_STATEMENT_TOKENS:
                self.refuse("a statement has more than the limit of 8 million words")
            if self.statement.capacity - self.statement.size < sizeof(Token):
                grow(&self.statement, 64 * sizeof(Token))

            # Most tokens are numbers and plain words, and take only this loop.
            cursor = self.cursor
            token = tokens_in(&self.statement) + token_count(&self.statement)
            capacity = self.statement.capacity // sizeof(Token)
            room_end = tokens_in(&self.statement) + min(limit, capacity)
            status = decode(&cursor, token)
            while status == GOT_TOKEN and is_plain(token) and token + 1 < room_end:
                token += 1
                status = decode(&cursor, token)
            self.cursor = cursor
            self.statement.size = (token - tokens_in(&self.statement)) * sizeof(Token)

            if status == FILE_ENDS:
                if not self.leave():
                    self.ran_out = True
                    return False
            elif status != GOT_TOKEN:
                pass_mark(self, status, False)
            elif not (token.flags & PLACEHOLDER or token.keyword == K_INCLUDE) or self.interpret(token):
                self.statement.size += sizeof(Token)
                if token.keyword and (token.keyword == terminator or may_end_statement(token)):
                    break
        return True

    cdef int interpret(self, Token* token) except -1 nogil:
        """Fill in a token's placeholders. Return False if it is an include, which is then opened."""
        if token.flags & PLACEHOLDER:
            substitute(self, token, stays_as_written(self, token))
        if token.keyword != K_INCLUDE or stays_as_written(self, token):
            return True
        if self.read_include(token):
            self.open_pending()
        return False

    cdef int cut_at(self, Py_ssize_t count) except -1 nogil:
        """Read the statement again, but only so many tokens of it. What follows is read anew."""
        self.spend(REREAD_COST * token_count(&self.statement))
        self.rewind(self.start)
        self.statement.size = 0
        while token_count(&self.statement) < count and self.pull(K_UNKNOWN, count):
            pass
        return 0


cdef inline bint stays_as_written(Stream stream, const Token* token) noexcept nogil:
    """Tell whether a token would mean something in lower case, but is in a field that keeps its case."""
    return token.flags & ONE_WAY and keeps_case(tokens_in(&stream.statement), token_count(&stream.statement))


cdef inline bint may_end_statement(const Token* token) noexcept nogil:
    return SYNTAX[token.keyword].roles & (NODE_TYPE | EVENT_TYPE | ENDS_NODE)


cdef inline bint is_plain(const Token* token) noexcept nogil:
    return not token.flags & PLACEHOLDER and (token.keyword == K_UNKNOWN or token.keyword == K_NONE)
