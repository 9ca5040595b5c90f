"""Blocks of packed records, which are never Python objects.

A block is records that tend to change together, such as one file's events. Scenes share the blocks
that an edit left alone, so comparing two scenes costs little more than what differs. Records are mostly
the same keys over and over, so a compressed block takes a tenth of the room.
"""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy, memset

from loaderd.scene.buffers cimport append, as_bytes, claim, hash_bytes, release

from functools import lru_cache

from lz4.block import compress, decompress

cdef object recently_decompressed = lru_cache(16)(decompress)


cdef class RecordBlock:
    """Immutable. Two are equal if they hold the same records in the same way."""

    def __cinit__(self, bytes stored not None, bytes ids not None, bytes index not None, is_compressed=False):
        self.stored, self.ids, self.index, self.is_compressed = stored, ids, index, is_compressed
        self.all_ids = span_of(ids)
        self.rows, self.count = <const Row*><const char*>index, len(index) // sizeof(Row)
        cdef Row last = Row(0, 0, 0)
        cdef size_t row
        for row in range(self.count):
            if self.rows[row].end < last.end or self.rows[row].id_end < last.id_end:
                raise ValueError("the rows are out of order")
            last = self.rows[row]
        if last.id_end != <size_t>len(ids):
            raise ValueError("the rows do not fit the ids")
        self.data_size = self.sent_size = last.end
        self.size, self.hash = len(stored) + len(ids) + len(index), last.end << 24 ^ last.hash

    @staticmethod
    cdef RecordBlock compressed(const Buffer* data, const Buffer* ids, const Buffer* rows):
        view = PyMemoryView_FromMemory(<char*>data.data, data.size, PyBUF_READ)
        return RecordBlock(compress(view, "fast", acceleration=4), as_bytes(ids), as_bytes(rows), True)

    @staticmethod
    def of(records):
        """Make a block of ids with their packed records."""
        cdef BlockBuilder builder = BlockBuilder()
        for id, packed in records:
            builder.add(id, packed)
        return builder.finish()

    def __reduce__(self):
        return RecordBlock, (self.stored, self.ids, self.index, self.is_compressed)

    def __len__(self):
        return self.count

    def __hash__(self):
        return self.hash

    def __eq__(self, other):
        return type(other) is RecordBlock and self.stored == (<RecordBlock>other).stored

    def whole(self):
        """Return a block that is neither compressed nor patched."""
        return RecordBlock(self.data(True), self.ids, self.index) if self.is_compressed else self

    def id(self, size_t row):
        return as_text(id_at(self, checked(self, row)))

    def packed(self, size_t row):
        return self.between(self.rows[row - 1].end if checked(self, row) else 0, self.rows[row].end)

    def changed(self, dict changes not None):
        """Return a block in which some rows have another id and record, or with None are left out."""
        cdef BlockBuilder builder = BlockBuilder()
        cdef RecordBlock whole = self.whole()
        cdef size_t row
        for row in range(self.count):
            if row not in changes:
                builder.copy_record(whole, row)
            elif changes[row] is not None:
                builder.add(*changes[row])
        return builder.finish()

    def slices(self, size_t most):
        """Return counts of records with views of their bytes. Only a single record is ever over `most`."""
        if self.sent_size <= most:
            return [(self.count, self.between(0, self.data_size))]
        cdef RecordBlock whole = self.whole()
        cdef size_t first = 0, row, start = 0
        cdef list slices = []
        for row in range(1, self.count + 1):
            if row == self.count or whole.rows[row].end - start > most:
                slices.append((row - first, memoryview(whole.stored)[start:whole.rows[row - 1].end]))
                first, start = row, whole.rows[row - 1].end
        return slices

    cdef bytes data(self, bint is_for_all):
        """Single records are mostly asked for many at a time, so for them the data is cached."""
        cdef bytes data = self.stored
        if self.is_compressed:
            data = (decompress if is_for_all else recently_decompressed)(data)
        if <size_t>len(data) != self.data_size:
            raise ValueError("the rows do not fit the records")
        return data

    cdef bytes between(self, uint64_t start, uint64_t end):
        return self.data(True) if end - start == self.data_size else self.data(False)[start:end]


@cython.final
cdef class PatchedBlock(RecordBlock):
    """Another block's bytes with some of them replaced. The result is made only when it is needed."""

    @staticmethod
    cdef PatchedBlock over(RecordBlock block, bytes patches, bytes text):
        cdef PatchedBlock patched = PatchedBlock(block.stored, block.ids, block.index, block.is_compressed)
        cdef const Patch* patch = <const Patch*><const char*>patches
        cdef Patch last = Patch(0, 0)
        cdef size_t index
        for index in range(len(patches) // sizeof(Patch)):
            if not last.at < patch[index].at < block.data_size:
                raise ValueError("the patches are out of order")
            if last.text_end >= patch[index].text_end:
                raise ValueError("the patches are out of order")
            last = patch[index]
        if last.text_end != <size_t>len(text):
            raise ValueError("the patches do not fit their text")
        patched.patches, patched.text = patches, text
        patched.size += len(patches) + len(text)
        patched.sent_size = patched.moved(block.data_size)
        return patched

    def __reduce__(self):
        return self.whole().__reduce__()

    def __hash__(self):
        return self.hash

    def __eq__(self, other):
        if type(other) is not PatchedBlock:
            return False
        cdef PatchedBlock that = other
        return self.stored == that.stored and self.text == that.text and self.patches == that.patches

    def whole(self):
        cdef bytearray index = bytearray(self.index)
        cdef size_t row
        for row in range(self.count):
            (<Row*><char*>index)[row].end = self.moved(self.rows[row].end)
        return RecordBlock(self.between(0, self.data_size), self.ids, bytes(index))

    cdef size_t patches_before(self, uint64_t at) noexcept:
        cdef size_t low = 0, high = len(self.patches) // sizeof(Patch), middle
        while low < high:
            middle = (low + high) // 2
            if (<const Patch*><const char*>self.patches)[middle].at < at:
                low = middle + 1
            else:
                high = middle
        return low

    cdef uint64_t moved(self, uint64_t at) noexcept:
        """Return where a byte of the data comes to lie."""
        cdef size_t count = self.patches_before(at)
        return at + (<const Patch*><const char*>self.patches)[count - 1].text_end - count if count else at

    cdef bytes between(self, uint64_t start, uint64_t end):
        cdef const Patch* patches = <const Patch*><const char*>self.patches
        cdef bytes data = self.data(end - start == self.data_size)
        cdef bytes result = PyBytes_FromStringAndSize(NULL, self.moved(end) - self.moved(start))
        cdef char* out = result
        cdef size_t index, text_start
        for index in range(self.patches_before(start), self.patches_before(end)):
            text_start = patches[index - 1].text_end if index else 0
            out = copy(out, <const char*>data + start, patches[index].at - start)
            out = copy(out, <const char*>self.text + text_start, patches[index].text_end - text_start)
            start = patches[index].at + 1
        copy(out, <const char*>data + start, end - start)
        return result


@cython.final
cdef class BlockBuilder:
    def __dealloc__(self):
        release(&self.data)
        release(&self.ids)
        release(&self.rows)

    cpdef add(self, str id, bytes packed):
        cdef bytes encoded = id.encode()
        append(&self.data, <const char*>packed, len(packed))
        add_row(&self.rows, self.data.size, &self.ids, span_of(encoded))

    cdef int copy_record(self, RecordBlock block, size_t row) except -1:
        cdef Bytes record = record_at(block, row)
        append(&self.data, record.start, record.end - record.start)
        return add_row(&self.rows, self.data.size, &self.ids, id_at(block, row))

    cpdef RecordBlock finish(self):
        """Return the block, and start the next."""
        block = RecordBlock(as_bytes(&self.data), as_bytes(&self.ids), as_bytes(&self.rows))
        self.data.size = self.ids.size = self.rows.size = 0
        return block


@cython.final
cdef class BlockIndex:
    """Finds the records of some blocks by id. Records are numbered in order, across the blocks."""

    def __init__(self, blocks):
        cdef RecordBlock block
        cdef size_t total = 0, capacity = 16, row
        cdef uint32_t count = 0
        cdef uint32_t* slot
        self.blocks, self.repeats = list(blocks), []
        for block in self.blocks:
            (<Listed*>claim(&self.listed, sizeof(Listed)))[0] = Listed(<PyObject*>block, total)
            total += block.count
        while capacity < 2 * total:
            capacity *= 2
        memset(claim(&self.slots, capacity * sizeof(uint32_t)), 0, capacity * sizeof(uint32_t))
        self.mask = capacity - 1
        for block in self.blocks:
            for row in range(block.count):
                slot = self.slot_for(id_at(block, row), block.rows[row].hash)
                if slot[0]:
                    self.repeats.append(((slot[0] & self.mask) - 1, count))
                else:
                    slot[0] = block.rows[row].hash & ~self.mask | (count + 1)
                count += 1

    def __dealloc__(self):
        release(&self.listed)
        release(&self.slots)

    def first(self, str id not None):
        """Return the number of the first record with an id, or None."""
        cdef bytes encoded = id.encode()
        cdef Py_ssize_t number = self.number_of(span_of(encoded))
        return number if number >= 0 else None

    def packed(self, str id not None):
        """Return the first record with an id, or None."""
        if (number := self.first(id)) is None:
            return None
        cdef Listed* holder = self.holder_of(number)
        return (<RecordBlock>holder.block).packed(number - holder.first)

    def clashes(self):
        """Return the numbers of the records with one id, for each id that several have."""
        numbers = {}
        for first, later in self.repeats:
            numbers.setdefault(first, [first]).append(later)
        return sorted(numbers.values())

    def apart_from(self, BlockIndex other not None):
        """Return the records that the other lacks, or has with other content. Every block must be whole."""
        cdef BlockBuilder builder = BlockBuilder()
        cdef RecordBlock block
        cdef size_t row
        cdef Py_ssize_t found
        cdef Listed* holder
        for block in self.blocks:
            for row in range(block.count):
                found = other.number_of(id_at(block, row))
                holder = other.holder_of(found) if found >= 0 else NULL
                if found < 0 or not are_equal(
                    record_at(block, row), record_at(<RecordBlock>holder.block, found - holder.first)
                ):
                    builder.copy_record(block, row)
        return builder.finish()

    cdef Py_ssize_t number_of(self, Bytes id) noexcept:
        """Return -1 if no record has the id."""
        return <Py_ssize_t>(self.slot_for(id, hash_bytes(0, id.start, id.end - id.start))[0] & self.mask) - 1

    cdef Listed* holder_of(self, size_t number) noexcept:
        cdef Listed* listed = <Listed*>self.listed.data
        cdef size_t low = 0, high = self.listed.size // sizeof(Listed), middle
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if listed[middle].first <= number else (low, middle)
        return listed + low

    cdef uint32_t* slot_for(self, Bytes id, uint32_t hash) noexcept:
        cdef uint32_t* slots = <uint32_t*>self.slots.data
        cdef size_t at = hash & self.mask, number
        cdef Listed* holder
        while slots[at]:
            if (slots[at] ^ hash) <= self.mask:
                number = (slots[at] & self.mask) - 1
                holder = self.holder_of(number)
                if are_equal(id_at(<RecordBlock>holder.block, number - holder.first), id):
                    break
            at = (at + 1) & self.mask
        return slots + at


cdef inline bint are_equal(Bytes one, Bytes other) noexcept nogil:
    cdef Py_ssize_t size = one.end - one.start
    return size == other.end - other.start and not memcmp(one.start, other.start, size)


cdef inline char* copy(char* out, const void* data, size_t size) noexcept:
    memcpy(out, data, size)
    return out + size


cdef inline Bytes span_of(bytes data):
    cdef const uint8_t* start = data
    return Bytes(start, start + len(data))


cdef inline str as_text(Bytes text):
    return text.start[:text.end - text.start].decode()


cdef size_t checked(RecordBlock block, size_t row) except? 0:
    if row >= block.count:
        raise IndexError(row)
    return row
