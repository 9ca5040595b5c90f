"""Opens a payload. Every code is checked here, once, so that a replay can trust them all."""

from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy

from loaderd.formats.maszyna.core.codes cimport (
    ARGUMENT_SHIFT, DECIMAL, DOUBLE, INFRASTRUCTURE_RUN, KIND_MASK, MANTISSA_SHIFT, MARK, PADDING,
    UNCLOSED_COMMENT, WORD, RunHeader, read_code,
)
from loaderd.formats.maszyna.core.syntax cimport names_scenery_file
from loaderd.formats.maszyna.core.tokens cimport (
    MAX_TOKEN_SIZE, PLACEHOLDER, Token, describe, lower, text_of, token_count, tokens_in,
)
from loaderd.scene.buffers cimport claim, release

cdef size_t TRAILER_SIZE = 8 + 4
cdef size_t SMALL = 1 << 16  # bytes, for which giving up the GIL costs more than it gains
cdef uint64_t MANTISSA_LIMIT = 1_000_000_000_000_000


cdef class Twin:
    """A compiled file. Only a payload that comes straight from the compiler may be trusted."""

    def __cinit__(self, payload, bint is_trusted=False):
        self.payload = memoryview(payload).cast("B")
        cdef size_t size = len(self.payload)
        cdef uint64_t codes_size = 0
        if size < PADDING + TRAILER_SIZE:
            raise ValueError("the payload is too short")
        self.start = <const uint8_t*>PyMemoryView_GET_BUFFER(self.payload).buf
        size -= TRAILER_SIZE
        memcpy(&codes_size, self.start + size, 8)
        memcpy(&self.lost_letters_line, self.start + size + 8, 4)
        if codes_size > size - PADDING:
            raise ValueError("the codes run past the payload's end")
        self.end = self.start + codes_size
        cdef const char* words = <const char*>self.end + PADDING
        cdef size_t words_size = size - codes_size - PADDING
        PyUnicode_DecodeUTF8(words, words_size, NULL)  # Words are copied into records as they are.
        if size < SMALL:
            self.read_words(words, words + words_size)
            self.check_codes()
            return
        with nogil:
            self.read_words(words, words + words_size)
            if not is_trusted:
                self.check_codes()

    def includes(self):
        """Return the words that look like names of scenery files."""
        cdef Token* words = tokens_in(&self.words)
        return tuple([
            text_of(words + index, False)
            for index in range(token_count(&self.words))
            if names_scenery_file(words + index) and not words[index].flags & PLACEHOLDER
        ])

    @property
    def size(self):
        return self.end - self.start

    def __dealloc__(self):
        release(&self.words)

    cdef int read_words(self, const char* at, const char* end) except -1 nogil:
        cdef const char* middle
        cdef const char* last
        while at < end:
            middle = <const char*>memchr(at, 0, end - at)
            last = <const char*>memchr(middle + 1, 0, end - middle - 1) if middle else NULL
            if last == NULL or middle == at or last - middle - 1 not in (0, middle - at):
                raise ValueError("a word is malformed")
            if last > middle + 1 and not differ_in_case_only(at, middle + 1, middle - at):
                raise ValueError("a word's two spellings differ")
            describe(<Token*>claim(&self.words, sizeof(Token)), at, middle - at, last > middle + 1)
            at = last + 1
        return 0

    cdef int check_codes(self) except -1 nogil:
        cdef const uint8_t* at = self.start
        cdef const uint8_t* stop = self.end  # the end of the run that `at` is in, or of all codes
        cdef uint64_t code = 0, argument, word_count = token_count(&self.words)
        cdef bint wrong = False
        cdef RunHeader run
        while at < self.end and not wrong:
            if at >= stop:
                wrong, stop = at > stop, self.end
            at = read_code(at, &code)
            argument = code >> ARGUMENT_SHIFT
            if code & DECIMAL:
                wrong |= code >> MANTISSA_SHIFT >= MANTISSA_LIMIT
            elif code & KIND_MASK == WORD:
                wrong |= argument >= word_count
            elif code & KIND_MASK == DOUBLE:
                wrong |= argument == 0 or argument > MAX_TOKEN_SIZE or <Py_ssize_t>argument + 8 > stop - at
                wrong = wrong or not is_ascii(at + 8, argument)
                at += 0 if wrong else 8 + argument
            elif code & KIND_MASK == MARK and argument <= INFRASTRUCTURE_RUN:
                wrong |= stop != self.end or self.end - at < <Py_ssize_t>sizeof(RunHeader)
                if not wrong:
                    memcpy(&run, at, sizeof(RunHeader))
                    at += sizeof(RunHeader)
                    wrong = run.size > self.end - at
                    stop = at + (0 if wrong else run.size)
            elif code & KIND_MASK == MARK:
                wrong |= argument > UNCLOSED_COMMENT
        if wrong or at != self.end or stop != self.end:
            raise ValueError("a code is malformed")
        return 0


cdef bint differ_in_case_only(const char* text, const char* folded, size_t size) noexcept nogil:
    cdef size_t at
    for at in range(size):
        if lower(text[at]) != lower(folded[at]):
            return False
    return True


cdef bint is_ascii(const uint8_t* text, size_t size) noexcept nogil:
    cdef size_t at
    for at in range(size):
        if not 0 < text[at] < 128:
            return False
    return True
