"""Writes a file's tokens as codes, with markers over the runs of nodes that a pass may jump."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove

from loaderd.formats.maszyna.core.codes cimport (
    ARGUMENT_SHIFT, DOUBLE, INFRASTRUCTURE_RUN, LINES, MARK, NEXT_LINE, PADDING, UNCLOSED_COMMENT, VISUAL_RUN,
    WORD, RunHeader, write_code,
)
from loaderd.formats.maszyna.core.lexer cimport (
    Lexer, ends_token, is_separator, read_plain_word, read_quoted_word, read_short_decimal, skip_to_token,
)
from loaderd.formats.maszyna.core.tokens cimport (
    K_ENDEVENT, K_EVENT, K_INCLUDE, K_MODEL, K_NODE, K_NONE, K_UNKNOWN, MAX_KEYWORDS, MAX_TOKEN_SIZE,
    NEEDS_FOLDING, PLACEHOLDER, Token, describe, is_event_type, is_node_type, is_visual_type, lower,
    numeric_prefix, terminator_of,
)
from loaderd.scene.buffers cimport (
    Buffer, Interner, append, as_bytes, claim, grow, intern, release, release_interner,
)

from loaderd.scene.errors import LoadError

cdef enum:
    MARKER_SIZE = 1 + 12
    BREAKS_NODE = 255


cdef struct Word:
    uint8_t keyword
    uint8_t parameters  # the highest that it uses, or BREAKS_NODE if no extent is known after it


cdef struct RecentWord:
    # A word of up to 8 bytes. Most words are a few of these, and need then be neither scanned nor hashed.
    uint64_t text
    uint64_t mask
    uint32_t size  # 0 if there is none
    uint32_t id


cdef struct Candidate:
    # A node or event that is being written. It is whole if its terminator comes with no include
    # or other header before it. Whoever starts a statement at it must then end it there.
    size_t start
    uint32_t line
    int header_left  # tokens until its type
    int terminator   # 0 until the type is known
    int mark
    bint named
    uint32_t parameters


cdef struct OpenRun:
    size_t marker
    size_t end  # 0 if there is no run
    uint32_t line
    int mark
    uint32_t parameters


@cython.final
cdef class Compiler:
    cdef Lexer lexer
    cdef Buffer codes, words, word_facts, text, folded
    cdef Interner word_ids
    cdef RecentWord recent[256]  # by a hash of the first four bytes
    cdef uint32_t line  # that of the last code
    cdef Candidate candidate
    cdef OpenRun run
    # The value of a few options is a list, which the game does not split at its semicolons.
    cdef uint8_t list_owners[MAX_KEYWORDS]  # by the keyword of such an option, that of its type of node
    cdef uint8_t node_type  # the last that was named in the current statement
    cdef bint awaits_list

    def __dealloc__(self):
        release(&self.codes)
        release(&self.words)
        release(&self.word_facts)
        release(&self.text)
        release(&self.folded)
        release_interner(&self.word_ids)

    cdef int write_all(self) except -1 nogil:
        cdef uint64_t code
        cdef const char* start
        cdef RecentWord* recent
        while skip_to_token(&self.lexer):
            start = self.lexer.at
            if start == self.lexer.end:
                return 0
            code = read_short_decimal(&self.lexer)
            if code:
                self.write(code, self.lexer.line)
                if self.candidate.header_left:
                    self.follow_header(K_UNKNOWN)
                continue
            recent = self.recent_at(start)
            if recent and is_at(recent, start):
                self.lexer.at += recent.size
                self.write_word(recent.id, self.lexer.line)
            elif read_plain_word(&self.lexer):
                self.write_plain_word(start, self.lexer.at - start, recent)
            else:
                self.write_quoted_word()
            while self.awaits_list:
                self.write_list()
        return self.write_mark(UNCLOSED_COMMENT, self.lexer.line)

    cdef inline RecentWord* recent_at(self, const char* text) noexcept nogil:
        """Return NULL near the end, where 8 bytes cannot be read."""
        cdef uint32_t first = 0
        if self.lexer.end - text < 8:
            return NULL
        memcpy(&first, text, 4)
        return self.recent + (<uint32_t>(first * 0x9E3779B1U) >> 24)

    cdef inline int write(self, uint64_t code, uint32_t line) except -1 nogil:
        cdef uint64_t lines = line - self.line, skip = (lines - 1) << ARGUMENT_SHIFT | LINES
        if self.codes.capacity - self.codes.size < 16:
            grow(&self.codes, 16)
        if lines > 1:
            self.codes.size += write_code(self.codes.data + self.codes.size, skip)
        self.codes.size += write_code(self.codes.data + self.codes.size, code | (NEXT_LINE if lines else 0))
        self.line = line
        return 0

    cdef int write_mark(self, uint64_t mark, uint32_t line) except -1 nogil:
        self.candidate.header_left = self.candidate.terminator = 0
        return self.write(mark << ARGUMENT_SHIFT | MARK, line)

    cdef inline int write_plain_word(self, const char* text, size_t size, RecentWord* recent) except -1 nogil:
        cdef double value = 0
        cdef size_t at
        if size > MAX_TOKEN_SIZE:
            self.refuse_long_word()
        if text[0] <= c'9' and not memchr(text, c'E', size) and numeric_prefix(text, size, &value) == size:
            self.write(size << ARGUMENT_SHIFT | DOUBLE, self.lexer.line)
            append(&self.codes, &value, 8)
            append(&self.codes, text, size)
            return self.follow_header(K_UNKNOWN) if self.candidate.header_left else 0

        cdef size_t id = intern(&self.word_ids, text, size)
        if id == self.word_facts.size // sizeof(Word):
            self.folded.size = 0
            for at in range(size):
                (<char*>claim(&self.folded, 1))[0] = lower(text[at])
            self.add_word(text, size)
        if recent and size <= 8:
            recent[0] = RecentWord(0, (~<uint64_t>0) >> (64 - 8 * size), size, id)
            memcpy(&recent.text, text, size)
        return self.write_word(id, self.lexer.line)

    cdef int write_list(self) except -1 nogil:
        """Write the next word together with its semicolons. One that is quoted keeps them anyway."""
        self.awaits_list = False
        self.lexer.at += self.lexer.at[0] == c';'
        while is_separator(self.lexer.at[0]) and self.lexer.at[0] != c';':
            self.lexer.line += self.lexer.at[0] == self.lexer.line_end
            self.lexer.at += 1
        cdef const char* start = self.lexer.at
        if start[0] not in b"0123456789+-.;(":  # The keyword was only a name, as in `event1 buckle`.
            return 0
        while read_plain_word(&self.lexer) and self.lexer.at[0] == c';':
            self.lexer.at += 1
        return self.write_plain_word(start, self.lexer.at - start, NULL) if self.lexer.at > start else 0

    cdef int write_quoted_word(self) except -1 nogil:
        cdef uint32_t line = self.lexer.line
        self.text.size = self.folded.size = 0
        cdef int mark = read_quoted_word(&self.lexer, &self.text, &self.folded)
        cdef size_t size = self.text.size
        if size > MAX_TOKEN_SIZE:
            self.refuse_long_word()
        if mark:
            self.write_mark(mark, line)
        if size == 0:
            return 0
        append(&self.text, b"", 1)
        append(&self.text, self.folded.data, size)
        cdef size_t id = intern(&self.word_ids, self.text.data, self.text.size)
        if id == self.word_facts.size // sizeof(Word):
            self.add_word(<const char*>self.text.data, size)
        return self.write_word(id, line)

    cdef int refuse_long_word(self) except -1 with gil:
        message = f"the word at line {self.lexer.line} is longer than the limit of {MAX_TOKEN_SIZE:,} bytes"
        raise LoadError("limit", message, self.lexer.line)

    cdef int add_word(self, const char* text, size_t size) except -1 nogil:
        """Store a word's text and, unless it is the same, the text in `folded`. A NUL ends each."""
        cdef bint folds = memcmp(text, self.folded.data, size) != 0
        cdef size_t start = self.words.size
        cdef Token token
        append(&self.words, text, size)
        append(&self.words, b"", 1)
        append(&self.words, self.folded.data, size if folds else 0)
        append(&self.words, b"", 1)
        describe(&token, <const char*>self.words.data + start, size, folds)
        (<Word*>claim(&self.word_facts, sizeof(Word)))[0] = Word(token.keyword, parameters_in(&token))
        return 0

    cdef inline int write_word(self, uint64_t id, uint32_t line) except -1 nogil:
        cdef Word word = (<Word*>self.word_facts.data)[id]
        cdef int keyword = word.keyword, header_left
        if keyword == K_NODE or keyword == K_EVENT:
            header_left, self.node_type = 4 if keyword == K_NODE else -2, K_UNKNOWN
            self.candidate = Candidate(self.codes.size, self.line, header_left, 0, 0, False, 0)
            return self.write(id << ARGUMENT_SHIFT | WORD, line)
        self.write(id << ARGUMENT_SHIFT | WORD, line)
        if is_node_type(keyword):
            self.node_type = keyword
        self.awaits_list = self.node_type and self.list_owners[keyword] == self.node_type
        self.candidate.parameters = max(self.candidate.parameters, word.parameters)
        if word.parameters == BREAKS_NODE:
            self.candidate.header_left = self.candidate.terminator = 0
        elif self.candidate.header_left:
            self.follow_header(keyword)
        elif keyword and keyword == self.candidate.terminator:
            self.add_to_run()
        return 0

    cdef inline int follow_header(self, int keyword) noexcept nogil:
        """`header_left` counts down to a node's type, and up to an event's."""
        cdef Candidate* node = &self.candidate
        if node.header_left < 0:
            node.header_left += 1
            if node.header_left == 0 and is_event_type(keyword):
                node.terminator, node.mark = K_ENDEVENT, INFRASTRUCTURE_RUN
            return 0
        node.header_left -= 1
        if node.header_left == 1:
            node.named = keyword != K_NONE
        elif node.header_left == 0 and is_node_type(keyword) and not (keyword == K_MODEL and node.named):
            node.terminator = terminator_of(keyword)
            node.mark = VISUAL_RUN if is_visual_type(keyword) else INFRASTRUCTURE_RUN
        return 0

    cdef int add_to_run(self) except -1 nogil:
        cdef Candidate* node = &self.candidate
        cdef size_t size = self.codes.size - node.start
        cdef uint8_t* start
        if not (self.run.end and self.run.end == node.start and self.run.mark == node.mark):
            claim(&self.codes, MARKER_SIZE)
            start = self.codes.data + node.start
            memmove(start + MARKER_SIZE, start, size)
            start[0] = node.mark << ARGUMENT_SHIFT | MARK
            self.run = OpenRun(node.start, 0, node.line, node.mark, 0)
        self.run.parameters = max(self.run.parameters, node.parameters)
        self.run.end = self.codes.size
        size = self.run.end - self.run.marker - MARKER_SIZE
        cdef RunHeader extent = RunHeader(size, self.line - self.run.line, self.run.parameters)
        memcpy(self.codes.data + self.run.marker + 1, &extent, sizeof(RunHeader))
        node.terminator = 0
        return 0


cdef inline bint is_at(const RecentWord* word, const char* text) noexcept nogil:
    cdef uint64_t next_bytes = 0
    memcpy(&next_bytes, text, 8)
    return next_bytes & word.mask == word.text and word.size and ends_token(text + word.size)


cdef int parameters_in(const Token* token) noexcept nogil:
    """A placeholder alone becomes a keyword only if its parameter is one, and among `/`, `.` or `-` never."""
    cdef size_t at = 0
    cdef int highest = 0
    cdef bint safe = token.parameter != 0
    if token.keyword == K_INCLUDE or token.flags & NEEDS_FOLDING:
        return BREAKS_NODE
    if not token.flags & PLACEHOLDER:
        return 0
    while at < token.size:
        if token.text[at] == c'(':
            if not (at + 3 < token.size and token.text[at + 1] == c'p' and token.text[at + 3] == c')'):
                return BREAKS_NODE
            if not c'1' <= token.text[at + 2] <= c'9':
                return BREAKS_NODE
            highest = max(highest, token.text[at + 2] - c'0')
        safe |= token.text[at] in b"/.-"
        at += 1
    return highest if safe else BREAKS_NODE


def compile_text(bytes data not None, transcode, list_options):
    """Return the payload for a text with no NUL in it.

    `transcode` returns its words as UTF-8, and the first line where that loses letters, or 0.
    `list_options` maps the keyword of each option that takes a list to that of its type of node.
    """
    cdef Compiler compiler = Compiler()
    cdef const char* text = data
    cdef size_t skipped = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    compiler.lexer = Lexer(text + skipped, text + len(data), text, 1, c'\n' if b"\n" in data else c'\r')
    compiler.line = 1
    for option, node_type in list_options.items():
        compiler.list_owners[<uint8_t>option] = node_type
    with nogil:
        compiler.write_all()

    cdef bytes words
    cdef uint32_t lost_letters_line
    words, lost_letters_line = transcode(as_bytes(&compiler.words))
    cdef uint64_t size = compiler.codes.size
    append(&compiler.codes, b"\0\0\0\0\0\0\0\0", PADDING)
    append(&compiler.codes, <const char*>words, len(words))
    append(&compiler.codes, &size, 8)
    append(&compiler.codes, &lost_letters_line, 4)
    return as_bytes(&compiler.codes)
