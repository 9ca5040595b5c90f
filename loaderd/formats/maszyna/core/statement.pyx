"""The fields of the statement that was just framed, for the Python grammar to take one by one."""

cimport cython
from libc.math cimport trunc
from libc.string cimport memchr, memcpy

from loaderd.formats.maszyna.core.syntax cimport set_end
from loaderd.formats.maszyna.core.tokens cimport (
    CAPITALS, K_NODE, K_NONE, K_OPEN_SET, NUMBER, SHORT, Token, describe, name_of, numeric_prefix, spell,
    text_of, token_count, tokens_in,
)
from loaderd.formats.maszyna.core.transforms cimport placed
from loaderd.scene.buffers cimport append

cdef Py_ssize_t MAX_SET_WORDS = 4096


class Dropped(Exception):
    """The statement cannot be used, and that has been reported."""


@cython.final
cdef class Statement:
    """Valid until the reader moves on. Taking a field that is not there raises `Dropped`."""

    @property
    def keyword(self):
        return name_of(self.tokens[0].keyword)

    @property
    def type(self):
        return name_of(self.extent.type)

    @property
    def closed(self):
        return self.extent.closed

    @property
    def left(self):
        return self.extent.end - self.at

    @property
    def place(self):
        return self.stream.place_of(self.tokens[0].frame, self.tokens[0].line)

    def header(self):
        """Return a node's name and its two ranges."""
        if self.tokens[0].keyword != K_NODE:
            raise TypeError("only a node has this header")
        name = None if self.tokens[3].keyword == K_NONE else text_of(self.tokens + 3, True)
        return name, number_at(self, 1), number_at(self, 2)

    def peek(self):
        return text_of(self.tokens + self.at, True) if self.at < self.extent.end else ""

    def step_back(self):
        """Let the last word be taken again."""
        self.at = max(self.at - 1, 0)

    def words(self):
        """Return all its words but the terminator, in lower case."""
        return [lowered(self.tokens + at) for at in range(self.extent.end)]

    def accept(self, str word):
        if self.at < self.extent.end and text_of(self.tokens + self.at, True) == word:
            self.at += 1
            return True
        return False

    def word(self):
        return text_of(self.take(), True)

    def name(self):
        cdef const Token* token = self.take()
        return None if token.keyword == K_NONE else text_of(token, True)

    def lowered(self):
        """Read a word in lower case, even where it is quoted."""
        return lowered(self.take())

    def text(self):
        return text_of(self.take(), False)

    def number(self):
        return number_at(self, self.take() - self.tokens)

    def integer(self):
        """Read digits up to the first other character, as the game does."""
        cdef int32_t value = 0
        self.read_integer(self.take(), &value)
        return value

    def vector(self):
        cdef Vector vector
        if not self.take_vector(&vector):
            raise Dropped
        return vector.x, vector.y, vector.z

    def placed_point(self):
        """Read a point that takes the yaw, the scale and the origin."""
        x, y, z = self.vector()
        cdef Vector point = placed(self.transforms, Vector(x, y, z))
        if not self.check_point(point):
            raise Dropped
        return point.x, point.y, point.z

    def choice(self):
        """Read a word, or draw one from a random set. An empty set gives the empty text."""
        cdef Py_ssize_t opening = self.take() - self.tokens, chosen
        if self.tokens[opening].keyword != K_OPEN_SET:
            return text_of(self.tokens + opening, True)
        self.at = set_end(self.tokens, opening, min(self.extent.end, opening + MAX_SET_WORDS))
        if self.at > min(self.extent.end, opening + MAX_SET_WORDS):
            self.at = self.extent.end
            self.stream.report("unclosed-set", self.tokens, self.tokens + opening)
            raise Dropped
        self.stream.spend(self.extent.end)
        chosen = self.stream.draw(self.tokens, self.extent.end, opening)
        return text_of(self.tokens + chosen, True) if chosen >= 0 else ""

    def split_at_commas(self):
        """Let a comma separate the fields that are left, as it does in a sound."""
        cdef TokenStream stream = self.stream
        cdef Py_ssize_t index, start = token_count(&stream.statement)
        cdef Token token
        cdef char* room
        for index in range(self.extent.end):
            token = tokens_in(&stream.statement)[index]
            if index < self.at or "," not in (word := text_of(&token, True)):
                append(&stream.statement, &token, sizeof(Token))
                continue
            for piece in filter(None, word.encode().split(b",")):
                room = stream.claim_text(len(piece))
                memcpy(room, <const char*>piece, len(piece))
                describe(&token, room, len(piece), False)
                append(&stream.statement, &token, sizeof(Token))
        self.tokens = tokens_in(&stream.statement) + start
        self.extent.end = token_count(&stream.statement) - start

    def drop_unfinished(self):
        self.stream.report("unfinished", self.tokens, self.subject())
        raise Dropped

    cdef const Token* take(self) except NULL:
        if self.at >= self.extent.end:
            self.report_missing_field()
            raise Dropped
        self.at += 1
        return self.tokens + self.at - 1

    cdef int take_number(self, double* number) except -1 nogil:
        """Return whether the field is there, and report it if not."""
        if self.at >= self.extent.end:
            self.report_missing_field()
            return False
        number[0] = number_at(self, self.at)
        self.at += 1
        return True

    cdef int take_vector(self, Vector* vector) except -1 nogil:
        return self.take_number(&vector.x) and self.take_number(&vector.y) and self.take_number(&vector.z)

    cdef int check_point(self, Vector position) except -1 nogil:
        """Report a point that lies too far away, and return whether it can be used."""
        if not is_within(position, FARTHEST):
            self.stream.report("far-away", self.tokens, self.tokens)
            return False
        if not is_within(position, REGION):
            self.stream.report_for_file("outside-region", self.tokens)
        return True

    cdef int read_integer(self, const Token* token, int32_t* value) except -1 nogil:
        cdef double number = number_at(self, token - self.tokens)
        cdef size_t size = 0
        cdef const char* text = NULL
        cdef const char* exponent = NULL
        if not token.flags & SHORT:
            text = spell(token, True, NULL, &size)
            exponent = <const char*>memchr(text, c'e', size)
        if exponent:
            numeric_prefix(text, exponent - text, &number)
            if token.flags & NUMBER:
                self.stream.report("bad-integer", token, token)
        value[0] = <int32_t>max(-2147483648.0, min(trunc(number), 2147483647.0))
        return 0

    cdef double faulty_number(self, const Token* token) except 1e300 nogil:
        if token.keyword == K_NONE:
            return 0
        if not fabs(token.value) < 1e38:
            self.stream.report("huge-number", token, token)
            return 0
        self.stream.report("bad-number", token, token)
        return token.value

    cdef const Token* subject(self) noexcept nogil:
        """Return the word by which a message calls this statement."""
        return self.tokens + self.extent.body - 1 if self.tokens[0].keyword == K_NODE else self.tokens

    cdef int report_missing_field(self) except -1 nogil:
        return self.stream.report("missing-field", self.tokens, self.subject())


cdef str lowered(const Token* token):
    return text_of(token, True).encode().lower().decode() if token.flags & CAPITALS else text_of(token, True)


def number_of(str text):
    """Return the number that the game reads from a text."""
    cdef bytes encoded = text.encode()
    cdef double value = 0
    numeric_prefix(encoded, len(encoded), &value)
    return value
