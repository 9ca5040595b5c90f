"""Finds the ends of packed tracks or wires, and writes into each record what its ends meet."""

cimport cython
from libc.math cimport floor
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport strlen

from loaderd.formats.maszyna.core.geometry cimport distance, unpack_vector
from loaderd.formats.maszyna.core.grid cimport End, pair_ends
from loaderd.formats.maszyna.core.transforms cimport Vector
from loaderd.scene.blocks cimport BlockBuilder, RecordBlock, id_at, record_at
from loaderd.scene.buffers cimport Buffer, append, claim, release
from loaderd.scene.packing cimport Bytes, is_text, pack_integer, pack_text, skip_value, take_count, take_text

cdef double SHARED_START = 0.1


# How a joint names an end.
cdef struct Label:
    Bytes id
    int32_t path
    bint is_start


# A nil in a record, which is to be the joint of an end.
cdef struct Gap:
    const uint8_t* at
    int32_t end
    int32_t owner


cdef struct Way:
    Vector start
    Vector end
    const uint8_t* start_gap
    const uint8_t* end_gap


@cython.final
cdef class Joiner:
    """Joins tracks, or else wires. An owner is a record's number across the blocks."""

    cdef tuple blocks
    cdef bint has_tracks
    cdef Buffer ends, labels  # End and Label, in step
    cdef Buffer gaps          # Gap, in the order of the records' bytes

    def __init__(self, tuple blocks not None, bint has_tracks, detached, double tolerance):
        cdef RecordBlock block
        cdef size_t row
        cdef int32_t owner = 0
        self.blocks, self.has_tracks = blocks, has_tracks
        for block in blocks:
            for row in range(block.count):
                if not (detached and owner in detached):
                    self.add_ends(record_at(block, row), id_at(block, row), owner)
                owner += 1
        pair_ends(<End*>self.ends.data, self.ends.size // sizeof(End), tolerance)

    def __dealloc__(self):
        release(&self.ends)
        release(&self.labels)
        release(&self.gaps)

    def joined(self):
        """Yield each block with its joints."""
        cdef BlockBuilder builder = BlockBuilder()
        cdef RecordBlock block
        cdef Gap* gap = <Gap*>self.gaps.data
        cdef Gap* last = <Gap*>(self.gaps.data + self.gaps.size)
        cdef Bytes rest
        cdef int32_t owner = 0, partner
        cdef size_t row
        for block in self.blocks:
            for row in range(block.count):
                rest = record_at(block, row)
                while gap < last and gap.owner == owner:
                    partner = (<End*>self.ends.data)[gap.end].partner
                    if partner >= 0 and rest.start <= gap.at < rest.end:
                        append(&builder.data, rest.start, gap.at - rest.start)
                        self.pack_joint(&builder.data, <Label*>self.labels.data + partner)
                        rest.start = gap.at + 1
                    gap += 1
                append(&builder.data, rest.start, rest.end - rest.start)
                builder.end_record(id_at(block, row))
                owner += 1
            yield builder.finish()

    def across_cells(self, double size):
        """Return the pairs of joined ends that lie in two cells of a grid, the earlier end first."""
        cdef End* ends = <End*>self.ends.data
        cdef End* other
        cdef size_t index
        cdef list pairs = []
        for index in range(self.ends.size // sizeof(End)):
            other = ends + ends[index].partner
            if ends[index].partner > <int32_t>index and (
                floor(ends[index].point[0] / size) != floor(other.point[0] / size)
                or floor(ends[index].point[2] / size) != floor(other.point[2] / size)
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

    cdef int add_ends(self, Bytes record, Bytes id, int32_t owner) except -1:
        cdef Way first, second
        cdef size_t keys = 0, paths = 1
        if self.has_tracks:
            keys = take_count(&record)
            find_key(&record, &keys, b"paths")
            paths = take_count(&record)
        first = take_way(&record, self.has_tracks)
        cdef int32_t start = self.add_end(first.start, Label(id, 0, True), owner, paths == 1)
        self.add_gap(first.start_gap, start, owner)
        self.add_gap(first.end_gap, self.add_end(first.end, Label(id, 0, False), owner, paths == 1), owner)
        if paths == 1:
            return 0
        second = take_way(&record, True)
        cdef int32_t end = self.add_end(second.end, Label(id, 1, False), owner, False)
        find_key(&record, &keys, b"track_type")
        if is_text(take_text(&record), b"cross", 5) and not distance(first.start, second.start) < SHARED_START:
            start = self.add_end(second.start, Label(id, 1, True), owner, False)
        self.add_gap(second.start_gap, start, owner)
        return self.add_gap(second.end_gap, end, owner)

    cdef inline int32_t add_end(self, Vector point, Label label, int32_t owner, bint searches) except -1:
        cdef End* end = <End*>claim(&self.ends, sizeof(End))
        end.point[0], end.point[1], end.point[2] = point.x, point.y, point.z
        end.owner, end.searches = owner, searches
        append(&self.labels, &label, sizeof(label))
        return self.ends.size // sizeof(End) - 1

    cdef inline int add_gap(self, const uint8_t* at, int32_t end, int32_t owner) except -1:
        (<Gap*>claim(&self.gaps, sizeof(Gap)))[0] = Gap(at, end, owner)
        return 0

    cdef inline int pack_joint(self, Buffer* out, const Label* label) except -1:
        """The keys are those of `Joint` and of `WireJoint`."""
        if self.has_tracks:
            append(out, b"\x83\xa5track", 7)
        else:
            append(out, b"\x82\xa8traction", 10)
        pack_text(out, label.id.start, label.id.end - label.id.start)
        if self.has_tracks:
            append(out, b"\xa4path", 5)
            pack_integer(out, label.path)
        if label.is_start:
            return append(out, b"\xa3" b"end\xa5start", 10)
        return append(out, b"\xa3" b"end\xa3" b"end", 8)


cdef inline Way take_way(Bytes* data, bint whole) noexcept:
    """Read a track's path or a wire. With `whole`, go on to its end."""
    cdef Way way
    cdef size_t keys = take_count(data)
    find_key(data, &keys, b"start")
    way.start = unpack_vector(data)
    find_key(data, &keys, b"end")
    way.end = unpack_vector(data)
    find_key(data, &keys, b"start_joins")
    way.start_gap = data.start
    skip_value(data)
    find_key(data, &keys, b"end_joins")
    way.end_gap = data.start
    skip_value(data)
    if whole:
        find_key(data, &keys, b"")
    return way


cdef inline void find_key(Bytes* data, size_t* keys_left, const char* key) noexcept:
    """Pass the entries of a map up to the value of a key."""
    cdef size_t size = strlen(key)
    while keys_left[0]:
        keys_left[0] -= 1
        if is_text(take_text(data), key, size):
            return
        skip_value(data)


cdef tuple described(const End* end):
    return end.owner, (end.point[0], end.point[1], end.point[2]), end.searches
