"""The files that a replay has open, what it has spent, and the problems that it has met.

A frame is one reading of one file. Frames are thrown away only between
statements. So every token of a statement can say where it came from, and a statement that ran on
can be read again from a saved cursor. Counts are undone when that happens.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memset

from loaderd.formats.maszyna.core.tokens cimport SHORT_SIZE, spell, text_of, tokens_in
from loaderd.scene.buffers cimport *

from loaderd.scene.diagnostics import MAX_DIAGNOSTICS, Place, Site, Spot
from loaderd.scene.errors import LoadError
from loaderd.scene.records import MAX_COORDINATE

MAX_EXPANSION = 1 << 30
cdef size_t TEXT_CAPACITY = 64 << 20
cdef int REPORT_COST = 128
cdef Py_ssize_t MAX_REPORTS = MAX_DIAGNOSTICS + 1


cdef class Frames:
    def __init__(self, host, uint32_t depth, uint64_t chain, bint muted):
        self.muted = muted
        self.sources = Sources(host)
        self.reports = {}
        self.outer_chain = chain
        self.allowance = MAX_EXPANSION
        cdef Frame frame
        memset(&frame, 0, sizeof(Frame))
        frame.source, frame.depth, frame.plain = self.sources.add(host.own), depth, True
        frame.resume.frame = frame.site = -1
        if not self.sources.load(frame.source):
            raise self.sources.twins[frame.source]
        self.enter(&frame)

    def __dealloc__(self):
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
        """Return the files and the packed sites that the records' places refer to."""
        return self.sources.files, as_bytes(&self.sites)

    cdef int enter(self, const Frame* frame) except -1 nogil:
        cdef Source* source = source_at(self, frame.source)
        self.cursor = Cursor(source.start, source.end, source.words, 1, self.frames.size // sizeof(Frame))
        append(&self.frames, frame, sizeof(Frame))
        cdef Token damaged = Token(0, "", 0, source.lost_letters_line, self.cursor.frame, 0, 0, 0, 0)
        return self.report("bad-encoding", &damaged, &damaged) if damaged.line else 0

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

    cdef char* claim_text(self, size_t size) except NULL nogil:
        """Return room for a substituted word. It never moves, as tokens point into it."""
        if self.text == NULL:
            self.text = <char*>malloc(TEXT_CAPACITY)
            if self.text == NULL:
                out_of_memory()
        if size > TEXT_CAPACITY - self.text_size:
            self.refuse("parameters put more than the limit of 64 MiB of text into one statement")
        self.text_size += size
        return self.text + self.text_size - size

    cdef int spend(self, int64_t cost) except -1 nogil:
        self.spent += cost
        if self.spent > self.allowance:
            self.refuse("includes expand the scene past the limit of 1 GiB")
        return 0

    cdef int refuse(self, const char* what) except -1 with gil:
        place = self.place_of(self.cursor.frame, self.cursor.line)
        raise LoadError("limit", f"{what.decode()}, at {place.file}:{place.line}")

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
        cdef list files = self.sources.files
        file, sites = files[frame.source], []
        while frame.resume.frame >= 0:
            sites.append(Site(files[frame_at(self, frame.resume.frame).source], frame.include_line))
            frame = frame_at(self, frame.resume.frame)
        return Place(file, line, tuple(sites))
