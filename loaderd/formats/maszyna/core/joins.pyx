"""Finds the ends of packed tracks or wires, and patches into each record what its ends meet."""

cimport cython
from libc.math cimport floor
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from loaderd.formats.maszyna.core.geometry cimport distance, unpack_vector
from loaderd.formats.maszyna.core.grid cimport End, pair_ends
from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.blocks cimport Patch, PatchedBlock, RecordBlock, id_at, record_at
from loaderd.scene.buffers cimport Buffer, append, as_bytes, claim, release
from loaderd.scene.packing cimport Bytes, is_text, pack_integer, pack_text, skip_value, take_count, take_text

cdef double SHARED_START = 0.1


# One end of a path, as a block lists it.
cdef struct Tip:
    Vector point
    uint32_t row
    uint8_t path
    uint8_t is_start
    uint16_t searches


# A nil in a block's data, which is to be the joint of a tip.
cdef struct Gap:
    uint64_t at
    uint64_t tip


# How a joint names an end.
cdef struct Label:
    Bytes id
    const Tip* tip


cdef struct Way:
    Vector start
    Vector end
    const uint8_t* start_gap
    const uint8_t* end_gap


@cython.final
cdef class Ends:
    """The ends in one block of tracks or wires. It is equal to those of an equal block."""

    cdef readonly RecordBlock block
    cdef bytes tips, gaps

    def __cinit__(self, RecordBlock block not None, bytes tips not None, bytes gaps not None):
        self.block, self.tips, self.gaps = block, tips, gaps

    @staticmethod
    def of(RecordBlock block not None, bint has_tracks):
        cdef Buffer tips = Buffer(NULL, 0, 0), gaps = Buffer(NULL, 0, 0)
        cdef RecordBlock whole = block.whole()
        cdef uint32_t row
        try:
            for row in range(block.count):
                list_ends(record_at(whole, row), row, has_tracks, whole.stored, &tips, &gaps)
            return Ends(block, as_bytes(&tips), as_bytes(&gaps))
        finally:
            release(&tips)
            release(&gaps)

    def __reduce__(self):
        return Ends, (self.block, self.tips, self.gaps)

    def __hash__(self):
        return hash(self.block)

    def __eq__(self, other):
        return isinstance(other, Ends) and self.block == (<Ends>other).block


@cython.final
cdef class Joiner:
    """Joins tracks, or else wires. An owner is a record's number across the blocks."""

    cdef tuple listed
    cdef bint has_tracks
    cdef Buffer ends, labels  # End and Label, one for each tip

    def __init__(self, tuple listed not None, bint has_tracks, detached, double tolerance):
        cdef Ends own
        cdef const Tip* tip
        cdef size_t index, total = 0
        cdef int32_t first = 0
        self.listed, self.has_tracks = listed, has_tracks
        for own in listed:
            total += len(own.tips) // sizeof(Tip)
        cdef End* end = <End*>claim(&self.ends, total * sizeof(End))
        cdef Label* label = <Label*>claim(&self.labels, total * sizeof(Label))
        for own in listed:
            for index in range(len(own.tips) // sizeof(Tip)):
                tip = <const Tip*><const char*>own.tips + index
                if tip.row >= own.block.count:
                    raise ValueError("the ends are not those of their block")
                end.point[0], end.point[1], end.point[2] = tip.point.x, tip.point.y, tip.point.z
                end.owner, end.searches = first + tip.row, tip.searches
                end.is_detached = end.owner in detached if detached else False
                label[0] = Label(id_at(own.block, tip.row), tip)
                end, label = end + 1, label + 1
            first += own.block.count
        with nogil:
            pair_ends(<End*>self.ends.data, total, tolerance)

    def __dealloc__(self):
        release(&self.ends)
        release(&self.labels)

    def joined(self):
        """Return each block with its joints."""
        cdef Buffer patches = Buffer(NULL, 0, 0), text = Buffer(NULL, 0, 0)
        cdef const End* ends = <End*>self.ends.data
        cdef const Gap* gap
        cdef Ends own
        cdef size_t index, count
        cdef list blocks = []
        try:
            for own in self.listed:
                patches.size, text.size, count = 0, 0, len(own.tips) // sizeof(Tip)
                for index in range(len(own.gaps) // sizeof(Gap)):
                    gap = <const Gap*><const char*>own.gaps + index
                    if gap.tip < count and ends[gap.tip].partner >= 0:
                        self.pack_joint(&text, <Label*>self.labels.data + ends[gap.tip].partner)
                        (<Patch*>claim(&patches, sizeof(Patch)))[0] = Patch(gap.at, text.size)
                blocks.append(PatchedBlock.over(own.block, as_bytes(&patches), as_bytes(&text)))
                ends += count
            return blocks
        finally:
            release(&patches)
            release(&text)

    def across_cells(self, double size):
        """Return the pairs of joined ends that lie in two cells of a grid, the earlier end first."""
        cdef End* ends = <End*>self.ends.data
        cdef End* other
        cdef size_t index
        cdef list pairs = []
        for index in range(self.ends.size // sizeof(End)):
            other = ends + ends[index].partner
            if ends[index].partner > <int32_t>index and (
                is_across(ends[index].point[0], other.point[0], size)
                or is_across(ends[index].point[2], other.point[2], size)
            ):
                pairs.append((described(ends + index), described(other)))
        return pairs

    def near_misses(self, double reach):
        """Return pairs of free ends that a wider tolerance would have joined, the earlier end first."""
        cdef End* ends = <End*>self.ends.data
        cdef Py_ssize_t index, count = self.ends.size // sizeof(End)
        cdef list free = [index for index in range(count) if ends[index].partner < 0]
        cdef bytearray room = bytearray(len(free) * sizeof(End) + 1)
        cdef End* copies = <End*><char*>room
        for index in range(len(free)):
            copies[index] = ends[<size_t>free[index]]
            copies[index].searches = True
        pair_ends(copies, len(free), reach)
        return [
            (described(ends + <size_t>free[index]), described(ends + <size_t>free[copies[index].partner]))
            for index in range(len(free))
            if copies[index].partner > <int32_t>index
        ]

    cdef inline int pack_joint(self, Buffer* out, const Label* label) except -1:
        """The keys are those of `Joint` and of `WireJoint`."""
        if self.has_tracks:
            append(out, b"\x83\xa5track", 7)
        else:
            append(out, b"\x82\xa8traction", 10)
        pack_text(out, label.id.start, label.id.end - label.id.start)
        if self.has_tracks:
            append(out, b"\xa4path", 5)
            pack_integer(out, label.tip.path)
        if label.tip.is_start:
            return append(out, b"\xa3" b"end\xa5start", 10)
        return append(out, b"\xa3" b"end\xa3" b"end", 8)


cdef int list_ends(
    Bytes record, uint32_t row, bint is_track, const uint8_t* data, Buffer* tips, Buffer* gaps
) except -1 nogil:
    """Only a track with one path searches. The paths of a switch share their start, as a crossing's may."""
    cdef size_t keys = 0, way_keys = 0, paths = 1
    if is_track:
        keys = take_count(&record)
        find_key(&record, &keys, b"paths", 5)
        paths = take_count(&record)
    cdef Way first = take_way(&record, &way_keys)
    cdef size_t start = add_tip(tips, Tip(first.start, row, 0, True, paths == 1))
    add_gap(gaps, first.start_gap - data, start)
    add_gap(gaps, first.end_gap - data, add_tip(tips, Tip(first.end, row, 0, False, paths == 1)))
    if paths == 1:
        return 0
    find_key(&record, &way_keys, b"", 0)
    cdef Way second = take_way(&record, &way_keys)
    cdef size_t end = add_tip(tips, Tip(second.end, row, 1, False, False))
    find_key(&record, &way_keys, b"", 0)
    find_key(&record, &keys, b"track_type", 10)
    if is_text(take_text(&record), b"cross", 5) and not distance(first.start, second.start) < SHARED_START:
        start = add_tip(tips, Tip(second.start, row, 1, True, False))
    add_gap(gaps, second.start_gap - data, start)
    return add_gap(gaps, second.end_gap - data, end)


cdef inline Py_ssize_t add_tip(Buffer* tips, Tip tip) except -1 nogil:
    append(tips, &tip, sizeof(tip))
    return tips.size // sizeof(Tip) - 1


cdef inline int add_gap(Buffer* gaps, uint64_t at, uint64_t tip) except -1 nogil:
    (<Gap*>claim(gaps, sizeof(Gap)))[0] = Gap(at, tip)
    return 0


cdef inline Way take_way(Bytes* data, size_t* keys_left) noexcept nogil:
    """Read a track's path or a wire, up to its last joint."""
    cdef Way way
    keys_left[0] = take_count(data)
    find_key(data, keys_left, b"start", 5)
    way.start = unpack_vector(data)
    find_key(data, keys_left, b"end", 3)
    way.end = unpack_vector(data)
    find_key(data, keys_left, b"start_joins", 11)
    way.start_gap = data.start
    skip_value(data)
    find_key(data, keys_left, b"end_joins", 9)
    way.end_gap = data.start
    skip_value(data)
    return way


cdef inline void find_key(Bytes* data, size_t* keys_left, const char* key, size_t size) noexcept nogil:
    """Skip the entries of a map up to the value of a key, or to its end."""
    while keys_left[0]:
        keys_left[0] -= 1
        if is_text(take_text(data), key, size):
            return
        skip_value(data)


cdef inline bint is_across(double one, double other, double size) noexcept:
    return one != other and floor(one / size) != floor(other / size)


cdef tuple described(const End* end):
    return end.owner, (end.point[0], end.point[1], end.point[2]), bool(end.searches)
