"""The tokens of a file, with includes spliced in and parameters replaced, one statement at a time.

A frame is one reading of one file, as in a call stack. Frames are thrown away only between statements.
So every token of a statement can say where it came from, and a statement that lacks its terminator can
be read again from a saved cursor. The counts of its problems and draws are undone when that happens.
"""

cimport cython
from cpython.ref cimport PyObject
from libc.stdlib cimport free, malloc
from libc.string cimport memchr, memcmp, memcpy, memset

from loaderd.formats.maszyna.core.codes cimport (
    QUOTE_OVER_LINES, UNCLOSED_COMMENT, UNCLOSED_QUOTE, VISUAL_RUN, RunHeader,
)
from loaderd.formats.maszyna.core.decoding cimport FILE_ENDS, GOT_TOKEN, Cursor, decode, decode_decimals
from loaderd.formats.maszyna.core.sources cimport Included
from loaderd.formats.maszyna.core.syntax cimport (
    are_inert, entry_count, first_directive, keeps_case, set_end, statement_within,
)
from loaderd.formats.maszyna.core.tokens cimport (
    CAPITALS, ENDS_NODE, EVENT_TYPE, FOLDS, K_CLOSE_SET, K_END, K_INCLUDE, K_NONE, K_OPEN_SET, K_UNKNOWN,
    MAX_TOKEN_SIZE, NEEDS_FOLDING, NODE_TYPE, NUMBER, PLACEHOLDER, SHORT, SHORT_SIZE, SYNTAX, Token,
    describe, is_digit, lower, spell, text_of, token_count, tokens_in,
)
from loaderd.scene.buffers cimport (
    append, as_bytes, claim, grow, hash_bytes, intern, look_up, out_of_memory, release, release_interner,
)

from loaderd.scene.diagnostics import MAX_DIAGNOSTICS, Place, Site, Spot
from loaderd.scene.errors import LoadError
from loaderd.scene.records import MAX_COORDINATE

MAX_EXPANSION = 1 << 30
cdef size_t TEXT_CAPACITY = 64 << 20
cdef Py_ssize_t MAX_REPORTS = MAX_DIAGNOSTICS + 1

cdef enum:
    MAX_STATEMENT_TOKENS = 1 << 23
    MAX_DEPTH = 128
    MAX_ARGUMENTS = 4096
    MAX_HELD_ARGUMENTS = 1 << 22
    MAX_LOST = 100_000

# Work that reads no new text also counts towards MAX_EXPANSION, as so many bytes.
cdef enum:
    REREAD_COST = 4    # for each token that is read in vain
    INCLUDE_COST = 32  # for each level, as cycles and draws look through them all
    REPORT_COST = 128


@cython.final
cdef class TokenStream:
    def __init__(self, host, uint32_t depth, uint64_t chain, bint muted):
        self.muted = muted
        self.sources = SourceFiles(host)
        self.reports = {}
        self.outer_chain = chain
        self.allowance = MAX_EXPANSION
        cdef Frame frame
        memset(&frame, 0, sizeof(Frame))
        frame.depth, frame.plain = depth, True
        frame.resume.frame = frame.site = -1
        self.enter(&frame)

    def __dealloc__(self):
        release(&self.statement)
        release(&self.frames)
        release(&self.arguments)
        release(&self.sites)
        release(&self.counts)
        release(&self.undo)
        release_interner(&self.tallies)
        free(self.text)

    def problems(self):
        """Return a code, a place, the word or `LoadError` at fault and a count for each problem."""
        cdef uint32_t* counts = <uint32_t*>self.counts.data
        return [(*report, counts[tally]) for tally, report in self.reports.items() if counts[tally]]

    def places(self):
        """Return the files and the packed sites that the records' places refer to. Other files are blank."""
        cdef list files = [""] * <Py_ssize_t>(self.sources.table.size // sizeof(SourceFile))
        cdef FrameSite site
        for site in (<FrameSite*>self.sites.data)[:self.sites.size // sizeof(FrameSite)]:
            files[site.source] = self.sources.included(site.source).file
        return files, as_bytes(&self.sites)

    # Statements

    cdef int begin(self, int jumped_mark) except -1 nogil:
        """Go to the next statement and read its first token, jumping over runs with one mark."""
        self.statement.size = 0
        cdef Token* token = <Token*>claim(&self.statement, sizeof(Token))
        cdef int status
        cdef Frame* frame
        while True:
            self.settle()
            self.statement.size = 0
            self.start = self.cursor
            status = decode(&self.cursor, token)
            if status == FILE_ENDS:
                return AT_FILE_END
            if status != GOT_TOKEN:
                self.jumped |= status == jumped_mark
                pass_mark(self, status, status == jumped_mark)
                continue
            if token.flags & PLACEHOLDER:
                substitute(self, token, False)
            if token.keyword != K_INCLUDE:
                self.statement.size = sizeof(Token)
                return AT_STATEMENT
            if self.read_include(token):
                frame = &self.pending
                if frame_at(self, self.cursor.frame).plain and not (
                    frame.parameter_count or frame.drawn or source_at(self, frame.source).offered
                ):
                    source_at(self, frame.source).offered = True
                    return AT_PART
                if jumped_mark == VISUAL_RUN and self.has_only_visuals():
                    return AT_VISUALS
                self.open_pending()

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
            while True:
                token = decode_decimals(&cursor, token, room_end - 1)
                status = decode(&cursor, token)
                if status != GOT_TOKEN or not is_plain(token) or token + 1 == room_end:
                    break
                token += 1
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

    cdef void settle(self) noexcept nogil:
        """Forget all that only the last statement needed."""
        cdef Frame* frame = frame_at(self, self.cursor.frame)
        self.frames.size = (self.cursor.frame + 1) * sizeof(Frame)
        self.arguments.size = frame.tokens_end * sizeof(Token)
        self.text_size = frame.text_end
        self.undo.size = 0
        self.has_point = False

    cdef void rewind(self, Cursor start) noexcept nogil:
        cdef size_t index
        for index in range(self.undo.size // sizeof(uint32_t)):
            (<uint32_t*>self.counts.data)[(<uint32_t*>self.undo.data)[index]] -= 1
        self.cursor = start
        self.settle()

    # Open files

    cdef int enter(self, const Frame* frame) except -1 nogil:
        cdef SourceFile* source = source_at(self, frame.source)
        self.cursor = Cursor(source.start, source.end, source.words, 1, self.frames.size // sizeof(Frame))
        append(&self.frames, frame, sizeof(Frame))
        cdef Token damaged = Token(0, "", 0, source.lost_letters_line, self.cursor.frame, 0, 0, 0, 0)
        return self.report("bad-encoding", &damaged, &damaged) if damaged.line else 0

    cdef bint leave(self) noexcept nogil:
        """Return to the including file, if there is one."""
        cdef Frame* frame = frame_at(self, self.cursor.frame)
        if frame.resume.frame < 0:
            return False
        self.cursor = frame.resume
        return True

    cdef int spend(self, int64_t cost) except -1 nogil:
        self.spent += cost
        if self.spent > self.allowance:
            self.refuse("includes expand the scene past the limit of 1 GiB")
        return 0

    cdef int refuse(self, const char* what) except -1 with gil:
        place = self.place_of(self.cursor.frame, self.cursor.line)
        raise LoadError("limit", f"{what.decode()}, at {place.file}:{place.line}")

    cdef char* claim_text(self, size_t size) except NULL nogil:
        """Return room for a substituted word. It never moves, as tokens point into it."""
        if size + self.text_size <= sizeof(self.first_text):
            self.text_size += size
            return self.first_text + self.text_size - size
        if self.text == NULL:
            self.text = <char*>malloc(TEXT_CAPACITY)
            if self.text == NULL:
                out_of_memory()
        if size > TEXT_CAPACITY - self.text_size:
            self.refuse("parameters put more than the limit of 64 MiB of text into one statement")
        self.text_size += size
        return self.text + self.text_size - size

    # Includes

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
            outer.has_inert_parameters if inherits else are_inert(tokens + path_end, count - path_end),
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

    cdef bint has_only_visuals(self) noexcept nogil:
        """Tell whether the pending file is such a template, and gets parameters that it cannot misread."""
        cdef PyObject* included = source_at(self, self.pending.source).included
        cdef const Token* parameters = tokens_in(&self.arguments) + self.pending.first_parameter
        cdef uint32_t index
        if not ((<Included>included).may_skip and self.pending.has_inert_parameters):
            return False
        if self.pending.parameter_count < (<Included>included).parameters:
            return False
        for index in range(min(self.pending.parameter_count, 64)):
            if (<Included>included).numbers >> index & 1 and not parameters[index].flags & SHORT:
                return False
        return True

    cdef int skip_pending(self) except -1 nogil:
        cdef SourceFile* source = source_at(self, self.pending.source)
        self.jumped = True
        self.sources.load(self.pending.source)
        return self.spend(source.end - source.start)

    cdef int open_pending(self) except -1 nogil:
        if not self.sources.load(self.pending.source):
            note_parameters(self)
            return self.report_source(&self.keyword, self.pending.source)
        cdef SourceFile* source = source_at(self, self.pending.source)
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
        """Go back to where an include's arguments start, and skip only so many."""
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

    # Random sets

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
        file = self.sources.included(frame_at(self, tokens[opening].frame).source).file
        return leaves[self.chooser(file, tokens[opening].line, len(leaves))] if leaves else -1

    cdef uint64_t chain_of(self, int32_t index) noexcept nogil:
        """Return a hash of the includes that led to a frame."""
        cdef Frame* frame = frame_at(self, index)
        if frame.resume.frame < 0:
            return self.outer_chain
        # A part counts its draws by itself, so a repeat of one must not look like it.
        cdef uint64_t state = self.chain_of(frame.resume.frame) + source_at(self, frame.source).was_part
        cdef const Token* tokens = tokens_in(&self.arguments) + frame.first_token
        return self.hash_tokens(state, tokens, frame.tokens_end - frame.first_token)

    cdef uint64_t hash_tokens(self, uint64_t state, const Token* tokens, Py_ssize_t count) noexcept nogil:
        cdef char room[SHORT_SIZE]
        cdef size_t size = 0
        cdef const char* text
        cdef Py_ssize_t index
        for index in range(count):
            text = spell(tokens + index, True, room, &size)
            state = hash_bytes(state, text, size)
        return state

    # Problems and places

    cdef Py_ssize_t tally(self, const void* key, size_t size) except -1 nogil:
        """Count one more of something, and return its index in `counts`."""
        cdef uint32_t index = intern(&self.tallies, key, size)
        if index == self.counts.size // sizeof(uint32_t):
            (<uint32_t*>claim(&self.counts, sizeof(uint32_t)))[0] = 0
        (<uint32_t*>self.counts.data)[index] += 1
        append(&self.undo, &index, sizeof(uint32_t))
        return index

    cdef int report(self, const char* code, const Token* at, const Token* about) except -1 nogil:
        """`code` must be a literal: its address is part of what makes two reports the same."""
        return self.count_report(ReportKey(code, frame_at(self, at.frame).source, at.line), at, about)

    cdef int report_for_file(self, const char* code, const Token* at) except -1 nogil:
        """Report what a generated file may have on every line as one entry, at the first."""
        return self.count_report(ReportKey(code, frame_at(self, at.frame).source, 0), at, at)

    cdef int report_source(self, const Token* at, int32_t source) except -1 nogil:
        """Report a file that cannot be read, once however often it is included."""
        return self.count_report(ReportKey(NULL, source, 0), at, at)

    cdef int count_report(self, ReportKey key, const Token* at, const Token* about) except -1 nogil:
        if self.muted or (self.report_count > MAX_REPORTS and look_up(&self.tallies, &key, sizeof(key)) < 0):
            return 0
        cdef Py_ssize_t tally = self.tally(&key, sizeof(key))
        if (<uint32_t*>self.counts.data)[tally] == 1:
            self.spend(REPORT_COST * (frame_at(self, at.frame).depth + 4))  # A rewind makes it new again.
            self.describe_report(tally, key, at, about)
        return 0

    cdef int describe_report(
        self, Py_ssize_t tally, ReportKey key, const Token* at, const Token* about
    ) except -1 with gil:
        place = self.place_of(at.frame, at.line)
        point = self.x, self.y, self.z
        if self.has_point and all([abs(each) < MAX_COORDINATE for each in point]):
            place = Spot(place.file, place.line, place.included_from, point)
        if key.code:
            self.reports[tally] = key.code.decode(), place, text_of(about, False)
        else:
            self.reports[tally] = "include", place, self.sources.twins[key.source]
        self.report_count = len(self.reports)
        return 0

    cdef int32_t site_of(self, int32_t index) except -1 nogil:
        cdef Frame* frame = frame_at(self, index)
        cdef FrameSite site
        if frame.site < 0:
            site = FrameSite(frame.source, -1, frame.include_line)
            if frame.resume.frame >= 0:
                site.outer = self.site_of(frame.resume.frame)
            frame.site = self.sites.size // sizeof(FrameSite)
            append(&self.sites, &site, sizeof(site))
        return frame.site

    cdef object place_of(self, int32_t index, uint32_t line):
        cdef Frame* frame = frame_at(self, index)
        file, sites = self.sources.included(frame.source).file, []
        while frame.resume.frame >= 0:
            include_line, frame = frame.include_line, frame_at(self, frame.resume.frame)
            sites.append(Site(self.sources.included(frame.source).file, include_line))
        return Place(file, line, tuple(sites))


cdef inline int next_in_file(TokenStream stream, Token* token) except -1 nogil:
    """Read the open file's next token, without filling in placeholders. Return False at its end."""
    cdef int status = decode(&stream.cursor, token)
    while status >= 0:
        pass_mark(stream, status, False)
        status = decode(&stream.cursor, token)
    return status == GOT_TOKEN


cdef inline int pass_mark(TokenStream stream, int mark, bint jump) except -1 nogil:
    """Step into or jump over a run, or report what the lexer noted."""
    cdef Cursor* cursor = &stream.cursor
    cdef Token here = Token(0, "", 0, cursor.line, cursor.frame, 0, 0, 0, 0)
    cdef RunHeader run
    if mark == UNCLOSED_QUOTE:
        return stream.report("unclosed-quote", &here, &here)
    if mark == QUOTE_OVER_LINES:
        return stream.report("quote-over-lines", &here, &here)
    if mark == UNCLOSED_COMMENT:
        return stream.report("unclosed-comment", &here, &here)
    memcpy(&run, cursor.at, sizeof(RunHeader))
    cursor.at += sizeof(RunHeader)
    cdef Frame* frame = frame_at(stream, cursor.frame)
    cdef bint has_its_parameters = frame.has_inert_parameters and run.parameters <= frame.parameter_count
    if jump and (run.parameters == 0 or has_its_parameters):
        cursor.at += run.size
        cursor.line += run.lines
    return 0


cdef inline bint is_plain(const Token* token) noexcept nogil:
    return not token.flags & PLACEHOLDER and (token.keyword == K_UNKNOWN or token.keyword == K_NONE)


cdef inline bint may_end_statement(const Token* token) noexcept nogil:
    return SYNTAX[token.keyword].roles & (NODE_TYPE | EVENT_TYPE | ENDS_NODE)


cdef inline bint stays_as_written(TokenStream stream, const Token* token) noexcept nogil:
    """Tell whether a token would mean something in lower case, but is in a field that keeps its case."""
    cdef const Token* tokens = tokens_in(&stream.statement)
    return token.flags & NEEDS_FOLDING and keeps_case(tokens, token_count(&stream.statement))


cdef int substitute(TokenStream stream, Token* token, bint keeps_case) except -1 nogil:
    cdef Frame* frame = frame_at(stream, token.frame)
    if frame.parameter_count == 0:
        return 0
    cdef const Token* parameters = tokens_in(&stream.arguments) + frame.first_parameter
    cdef uint32_t line = token.line
    cdef int32_t frame_index = token.frame
    if 0 < token.parameter <= frame.parameter_count and not parameters[token.parameter - 1].flags & CAPITALS:
        token[0] = parameters[token.parameter - 1]
        token.line, token.frame = line, frame_index
        return 0

    cdef size_t size = fill_in(stream, token, parameters, frame.parameter_count, keeps_case, NULL, NULL)
    if size > MAX_TOKEN_SIZE:
        stream.refuse("parameters make a word longer than the limit of 65,535 bytes")
    stream.spend(size)
    cdef char* text = stream.claim_text(2 * size + 1)
    fill_in(stream, token, parameters, frame.parameter_count, keeps_case, text, text + size + 1)
    describe(token, text, size, memcmp(text, text + size + 1, size) != 0)
    return 0


cdef Py_ssize_t fill_in(
    TokenStream stream, const Token* token, const Token* parameters, size_t count, bint keeps_case,
    char* text, char* folded
) except -1 nogil:
    """Write both spellings of a token with its placeholders filled in, or with NULL only measure them."""
    cdef char room[SHORT_SIZE]
    cdef size_t at = 0, size = 0, piece_size = 0, number, index
    cdef const char* token_folded = spell(token, True, room, &piece_size)
    cdef const char* searched = token.text if keeps_case else token_folded
    cdef const char* piece
    cdef const char* close = token.text
    while at < token.size:
        piece = NULL
        if close and searched[at] == c'(' and at + 1 < token.size and searched[at + 1] == c'p':
            piece = close = <const char*>memchr(searched + at, c')', token.size - at)
        if piece == NULL:
            if text:
                text[size], folded[size] = token.text[at], token_folded[at]
            at, size = at + 1, size + 1
            continue

        number = 0
        at += 2
        while is_digit(searched[at]) and number <= count:
            number = number * 10 + (searched[at] - c'0')
            at += 1
        at = close - searched + 1
        if 0 < number <= count:
            piece = spell(parameters + number - 1, False, room, &piece_size)
        else:
            piece, piece_size = "none", 4
            if text:
                stream.report("missing-parameter", token, token)
        if text:
            memcpy(text + size, piece, piece_size)
            for index in range(piece_size):
                folded[size + index] = lower(piece[index])
        size += piece_size
    return size


cdef bint same_parameters(TokenStream stream, const Frame* one, const Frame* other) noexcept nogil:
    cdef char rooms[2][SHORT_SIZE]
    cdef size_t size = 0, other_size = 0, index
    cdef const Token* tokens = tokens_in(&stream.arguments)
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


cdef int note_parameters(TokenStream stream) except -1 with gil:
    """Tell the host which words a file that cannot be read was given, as it would have made names of them."""
    cdef const Token* tokens = tokens_in(&stream.arguments) + stream.pending.first_parameter
    cdef Py_ssize_t index
    stream.spend(INCLUDE_COST * stream.pending.parameter_count)
    file, lost = stream.sources.included(stream.pending.source).file, stream.sources.host.lost_parameters
    for index in range(stream.pending.parameter_count):
        if not tokens[index].flags & NUMBER and tokens[index].keyword != K_NONE and len(lost) < MAX_LOST:
            lost.setdefault(text_of(tokens + index, True), file.removeprefix("missing:"))
    return 0


cdef bint is_recursion(TokenStream stream, int32_t index) noexcept nogil:
    cdef Frame* frame = frame_at(stream, index)
    cdef int32_t source = frame.source
    while frame.resume.frame >= 0:
        frame = frame_at(stream, frame.resume.frame)
        if frame.source == source:
            return True
    return False
