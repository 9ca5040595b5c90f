"""Reads `include path {parameter} end`, and draws from random sets."""

from libc.stdint cimport uint32_t
from libc.string cimport memcmp

from loaderd.formats.maszyna.core.decoding cimport next_in_file
from loaderd.formats.maszyna.core.frames cimport Source, frame_at, source_at
from loaderd.formats.maszyna.core.parameters cimport substitute
from loaderd.formats.maszyna.core.syntax cimport first_directive, header_ending_at, names_scenery_file
from loaderd.formats.maszyna.core.tokens cimport *
from loaderd.scene.buffers cimport claim, hash_bytes

cdef enum:
    MAX_DEPTH = 128
    MAX_ARGUMENTS = 4096
    MAX_HARMLESS_SIZE = 128
    MAX_HELD_ARGUMENTS = 1 << 22
    MAX_LOST = 100_000
    INCLUDE_COST = 32  # bytes of expansion for each level, as cycles and draws look through them all


cdef class Includes(Frames):
    cdef int read_include(self, const Token* keyword) except -1 nogil:
        """Read the rest of an include into `pending`, and return whether it is one to follow."""
        self.keyword = keyword[0]
        cdef Py_ssize_t first = token_count(&self.arguments), count = self.read_arguments()
        self.spend(INCLUDE_COST * (frame_at(self, self.cursor.frame).depth + 1))
        if count < 0:
            return False
        cdef Token* tokens = tokens_in(&self.arguments) + first
        cdef Py_ssize_t path = 0, path_end = 1
        cdef bint drawn = count > 0 and tokens[0].keyword == K_OPEN_SET
        if drawn:
            path_end = set_end(tokens, 0, count)
        if path_end > count:
            self.report("unclosed-set" if drawn else "include-without-path", &self.keyword, &self.keyword)
            return False
        if drawn:
            self.report_for_file("random-include", &self.keyword)
            path = self.draw(tokens, count, 0)
            if path < 0:
                self.report("include-without-path", &self.keyword, &self.keyword)
                return False

        cdef int32_t source = self.sources.known(tokens + path)
        if source < 0:
            source = self.learn_source(tokens + path)

        cdef Frame* outer = frame_at(self, self.cursor.frame)
        cdef bint inherits = count == path_end
        self.pending = Frame(
            self.cursor,
            self.keyword.line,
            source,
            outer.depth + 1,
            first,
            first + count,
            outer.first_parameter if inherits else first + path_end,
            outer.parameter_count if inherits else count - path_end,
            self.text_size,
            outer.harmless if inherits else are_harmless(tokens + path_end, count - path_end),
            drawn,
            False,
            -1,
        )
        if self.repeats_itself():
            self.report("include-cycle", &self.keyword, tokens + path)
            return False
        if self.pending.depth > MAX_DEPTH:
            self.report("include-depth", &self.keyword, tokens + path)
            return False
        return True

    cdef int32_t learn_source(self, const Token* path) except -1 with gil:
        place = self.place_of(self.keyword.frame, self.keyword.line) if self.sources.wants_places else None
        return self.sources.learn(path, place)

    cdef int open_pending(self) except -1 nogil:
        if not self.sources.load(self.pending.source):
            note_parameters(self)
            return self.report_source(&self.keyword, self.pending.source)
        cdef Source* source = source_at(self, self.pending.source)
        self.spend(source.end - source.start)
        return self.enter(&self.pending)

    cdef Py_ssize_t read_arguments(self) except -2 nogil:
        """Append an include's path and parameters to `arguments`, and count them. -1 if it is unfinished."""
        cdef Cursor start = self.cursor
        cdef Py_ssize_t first = token_count(&self.arguments), count = 0, next_statement
        cdef Token* tokens
        cdef Token* token
        if first > MAX_HELD_ARGUMENTS:
            self.refuse("one statement spans includes with more than the limit of 4 million parameters")
        while True:
            token = <Token*>claim(&self.arguments, sizeof(Token))
            tokens = token - count
            if not next_in_file(self, token):
                self.report("include-at-end", &self.keyword, tokens + count - 1 if count else &self.keyword)
                break
            if token.flags & PLACEHOLDER:
                substitute(self, token, count > 0)
            if token.keyword == K_END and not token.flags & FOLDS:
                break
            next_statement = -1 if token.flags & NUMBER else statement_within(tokens, count, &self.keyword)
            if next_statement >= 0 or count == MAX_ARGUMENTS:
                self.report_unfinished(tokens, count, next_statement < 0)
                count = next_statement if next_statement >= 0 else count
                self.drop_arguments(first_directive(tokens, 1, count, K_INCLUDE), first, start)
                return -1
            count += 1
        self.arguments.size -= sizeof(Token)
        return count

    cdef int report_unfinished(self, const Token* tokens, Py_ssize_t count, bint too_long) except -1 nogil:
        cdef Py_ssize_t index
        for index in range(count):
            if tokens[index].keyword == K_END:
                return self.report("include-end-case", &self.keyword, tokens + index)
        cdef Py_ssize_t last = 0
        while last + 1 < count and tokens[last + 1].line == tokens[0].line:
            last += 1
        if too_long:
            return self.report("include-too-long", &self.keyword, tokens + last)
        return self.report("unfinished-include", &self.keyword, tokens + last)

    cdef int drop_arguments(self, Py_ssize_t count, Py_ssize_t first, Cursor start) except -1 nogil:
        """Go back to where an include's arguments start, and pass only so many."""
        cdef Token token
        cdef bint muted = self.muted
        self.arguments.size = first * sizeof(Token)
        self.cursor = start
        self.muted = True
        while count and next_in_file(self, &token):
            count -= 1
        self.muted = muted
        return 0

    cdef bint repeats_itself(self) noexcept nogil:
        """Tell whether the pending file is open with the same parameters, and no draw can end that."""
        cdef const Frame* frame = &self.pending
        while not frame.drawn:
            if frame.resume.frame < 0:
                return source_at(self, self.pending.source).is_ancestor and self.pending.parameter_count == 0
            frame = frame_at(self, frame.resume.frame)
            if frame.source == self.pending.source and same_parameters(self, frame, &self.pending):
                return True
        return False

    cdef Py_ssize_t draw(self, const Token* statement, Py_ssize_t count, Py_ssize_t opening) except -2 nogil:
        """Return the index of the entry that a closed set gives, or -1 for an empty set.

        The choice is a hash of the seed and the site: the includes that led here, the statement's
        tokens, and how many equal statements came before. No edit elsewhere changes any of these.
        """
        if not self.drew:
            self.take_seed()
        cdef uint64_t state = self.hash_tokens(self.chain_of(statement.frame) + opening, statement, count)
        cdef Py_ssize_t tally = self.tally(&state, sizeof(state)), at = opening, entries, choice
        cdef uint64_t[2] salt = [self.seed, (<uint32_t*>self.counts.data)[tally]]
        if self.has_chooser and not is_recursion(self, statement.frame):
            return self.chosen(statement, opening, set_end(statement, opening, count))
        while statement[at].keyword == K_OPEN_SET:
            state = hash_bytes(state, salt, sizeof(salt))
            entries = entry_count(statement, at, count)
            if entries == 0:
                return -1
            at += 1
            for choice in range(<Py_ssize_t>(state % entries)):
                at = set_end(statement, at, count)
        return at

    cdef int take_seed(self) except -1 with gil:
        """The seed is asked for at the first draw, so a part that draws nothing does not depend on it."""
        self.seed, self.drew = self.sources.host.seed(), True
        return 0

    cdef Py_ssize_t chosen(self, const Token* tokens, Py_ssize_t opening, Py_ssize_t end) except -2 with gil:
        leaves = [at for at in range(opening, end) if tokens[at].keyword not in (K_OPEN_SET, K_CLOSE_SET)]
        file = self.sources.files[frame_at(self, tokens[opening].frame).source]
        return leaves[self.chooser(file, tokens[opening].line, len(leaves))] if leaves else -1


cdef int note_parameters(Includes self) except -1 with gil:
    """Tell the host which words a file that cannot be read was given, as it would have made names of them."""
    cdef const Token* tokens = tokens_in(&self.arguments) + self.pending.first_parameter
    cdef Py_ssize_t index
    self.spend(INCLUDE_COST * self.pending.parameter_count)
    file, lost = self.sources.files[self.pending.source], self.sources.host.lost_parameters
    for index in range(self.pending.parameter_count):
        if not tokens[index].flags & NUMBER and tokens[index].keyword != K_NONE and len(lost) < MAX_LOST:
            lost.setdefault(text_of(tokens + index, True), file.removeprefix("missing:"))
    return 0


cdef Py_ssize_t statement_within(const Token* tokens, Py_ssize_t last, const Token* keyword) noexcept nogil:
    """Return where an include's arguments turn out to be the next statement, or -1."""
    if tokens[last].keyword == K_INCLUDE and not tokens[last].flags & FOLDS:
        return last
    if last and tokens[last - 1].keyword == K_INCLUDE and names_scenery_file(tokens + last):
        # `Include` is a parameter to the game. At the start of a line, nobody means it so.
        if tokens[last - 1].line > (tokens[last - 2].line if last > 1 else keyword.line):
            return last - 1
    return header_ending_at(tokens, last) if tokens[last].keyword else -1


cdef bint are_harmless(const Token* parameters, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        if parameters[index].keyword not in (K_UNKNOWN, K_NONE) or parameters[index].flags & CAPITALS:
            return False
        if parameters[index].size > MAX_HARMLESS_SIZE:
            return False
    return True


cdef Py_ssize_t set_end(const Token* tokens, Py_ssize_t at, Py_ssize_t count) noexcept nogil:
    """Return the index after a word or a whole set, which is past `count` if the set is never closed."""
    cdef Py_ssize_t depth = 0
    while at < count:
        depth += (tokens[at].keyword == K_OPEN_SET) - (tokens[at].keyword == K_CLOSE_SET)
        at += 1
        if depth <= 0:
            return at
    return count + 1


cdef Py_ssize_t entry_count(const Token* tokens, Py_ssize_t opening, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at = opening + 1, entries = 0
    while at < count and tokens[at].keyword != K_CLOSE_SET:
        at = set_end(tokens, at, count)
        entries += 1
    return entries


cdef bint is_recursion(Frames frames, int32_t index) noexcept nogil:
    cdef Frame* frame = frame_at(frames, index)
    cdef int32_t source = frame.source
    while frame.resume.frame >= 0:
        frame = frame_at(frames, frame.resume.frame)
        if frame.source == source:
            return True
    return False


cdef bint same_parameters(Frames frames, const Frame* one, const Frame* other) noexcept nogil:
    cdef char rooms[2][SHORT_SIZE]
    cdef size_t size = 0, other_size = 0, index
    cdef const Token* tokens = tokens_in(&frames.arguments)
    cdef const char* text
    cdef const char* other_text
    if one.parameter_count != other.parameter_count:
        return False
    for index in range(one.parameter_count):
        text = spell(tokens + one.first_parameter + index, False, rooms[0], &size)
        other_text = spell(tokens + other.first_parameter + index, False, rooms[1], &other_size)
        if size != other_size or memcmp(text, other_text, size):
            return False
    return True
