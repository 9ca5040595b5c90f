"""Blocks of packed records, which stay as they are sent and are never Python objects.

A block is records that tend to change together, such as one file's events. Scenes share the blocks
that an edit left alone, so comparing two scenes costs little more than what differs.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.ref cimport PyObject
from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy, memset

from loaderd.scene.buffers cimport append, as_bytes, claim, hash_bytes, release


cdef class RecordBlock:
    """Immutable. Two are equal if they hold the same records in the same way."""

    def __cinit__(self, bytes data not None, bytes ids not None, bytes index not None):
        self.data, self.ids, self.index = data, ids, index
        self.all_data, self.all_ids = span_of(data), span_of(ids)
        self.rows, self.count = <const Row*><const char*>index, len(index) // sizeof(Row)
        cdef Row last = Row(0, 0, 0)
        cdef size_t row
        for row in range(self.count):
            if self.rows[row].end < last.end or self.rows[row].id_end < last.id_end:
                raise ValueError("the rows are out of order")
            last = self.rows[row]
        if last.end != <size_t>len(data) or last.id_end != <size_t>len(ids):
            raise ValueError("the rows do not fit the records")
        self.size, self.hash = len(data) + len(ids) + len(index), len(data) << 24 ^ last.hash

    @staticmethod
    def of(records):
        """Make a block of ids with their packed records."""
        cdef BlockBuilder builder = BlockBuilder()
        for id, packed in records:
            builder.add(id, packed)
        return builder.finish()

    def __reduce__(self):
        return RecordBlock, (self.data, self.ids, self.index)

    def __len__(self):
        return self.count

    def __hash__(self):
        return self.hash

    def __eq__(self, other):
        return type(other) is RecordBlock and self.data == (<RecordBlock>other).data

    def whole(self):
        return self

    def id(self, size_t row):
        return as_text(id_at(self, checked(self, row)))

    def packed(self, size_t row):
        cdef Bytes record = record_at(self, checked(self, row))
        return record.start[:record.end - record.start]

    def changed(self, dict changes not None):
        """Return a block in which some rows have another id and record, or with None are left out."""
        cdef BlockBuilder builder = BlockBuilder()
        cdef size_t row
        for row in range(self.count):
            if row not in changes:
                builder.copy_record(self, row)
            elif changes[row] is not None:
                builder.add(*changes[row])
        return builder.finish()

    def slices(self, size_t most):
        """Return counts of records with views of their bytes. Only a single record is ever over `most`."""
        if <size_t>len(self.data) <= most:
            return [(self.count, self.data)]
        cdef size_t first = 0, row, start = 0
        cdef list slices = []
        for row in range(1, self.count + 1):
            if row == self.count or self.rows[row].end - start > most:
                slices.append((row - first, memoryview(self.data)[start:self.rows[row - 1].end]))
                first, start = row, self.rows[row - 1].end
        return slices


@cython.final
cdef class PatchedBlock(RecordBlock):
    """Another block's bytes with some of them replaced. The result is made only when it is needed."""

    @staticmethod
    cdef PatchedBlock over(RecordBlock block, bytes patches, bytes text):
        cdef PatchedBlock patched = PatchedBlock(block.data, block.ids, block.index)
        cdef const Patch* patch = <const Patch*><const char*>patches
        cdef Patch last = Patch(0, 0)
        cdef size_t index
        for index in range(len(patches) // sizeof(Patch)):
            if not last.at < patch[index].at < <size_t>len(block.data):
                raise ValueError("the patches are out of order")
            if last.text_end >= patch[index].text_end:
                raise ValueError("the patches are out of order")
            last = patch[index]
        if last.text_end != <size_t>len(text):
            raise ValueError("the patches do not fit their text")
        patched.patches, patched.text = patches, text
        patched.size += len(patches) + len(text)
        return patched

    def __reduce__(self):
        return self.whole().__reduce__()

    def __hash__(self):
        return self.hash

    def __eq__(self, other):
        if type(other) is not PatchedBlock:
            return False
        cdef PatchedBlock that = other
        return self.data == that.data and self.text == that.text and self.patches == that.patches

    def whole(self):
        cdef bytearray index = bytearray(self.index)
        cdef size_t row
        for row in range(self.count):
            (<Row*><char*>index)[row].end = self.moved(self.rows[row].end)
        return RecordBlock(self.patched(0, len(self.data)), self.ids, bytes(index))

    def packed(self, size_t row):
        return self.patched(self.rows[row - 1].end if checked(self, row) else 0, self.rows[row].end)

    def changed(self, dict changes):
        return self.whole().changed(changes)

    def slices(self, size_t most):
        if self.moved(len(self.data)) <= most:
            return [(self.count, self.patched(0, len(self.data)))]
        return self.whole().slices(most)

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
        """Return where a byte of `data` comes to lie."""
        cdef size_t count = self.patches_before(at)
        return at + (<const Patch*><const char*>self.patches)[count - 1].text_end - count if count else at

    cdef bytes patched(self, uint64_t start, uint64_t end):
        cdef const Patch* patches = <const Patch*><const char*>self.patches
        cdef bytes result = PyBytes_FromStringAndSize(NULL, self.moved(end) - self.moved(start))
        cdef char* out = result
        cdef size_t index, text_start
        for index in range(self.patches_before(start), self.patches_before(end)):
            text_start = patches[index - 1].text_end if index else 0
            out = copy(out, self.all_data.start + start, patches[index].at - start)
            out = copy(out, <const char*>self.text + text_start, patches[index].text_end - text_start)
            start = patches[index].at + 1
        copy(out, self.all_data.start + start, end - start)
        return result


@cython.final
cdef class BlockBuilder:
    """Native code appends a record to `data`, and then ends it."""

    def __dealloc__(self):
        release(&self.data)
        release(&self.ids)
        release(&self.rows)

    def add(self, str id not None, bytes packed not None):
        cdef bytes encoded = id.encode()
        append(&self.data, <const char*>packed, len(packed))
        self.end_record(span_of(encoded))

    cdef int end_record(self, Bytes id) except -1 nogil:
        append(&self.ids, id.start, id.end - id.start)
        cdef Row* row = <Row*>claim(&self.rows, sizeof(Row))
        memset(row, 0, sizeof(Row))
        row.end, row.id_end = self.data.size, self.ids.size
        row.hash = hash_bytes(0, id.start, id.end - id.start)
        return 0

    cdef int copy_record(self, RecordBlock block, size_t row) except -1 nogil:
        cdef Bytes record = record_at(block, row)
        append(&self.data, record.start, record.end - record.start)
        return self.end_record(id_at(block, row))

    cpdef RecordBlock finish(self):
        """Return the block, and start the next."""
        block = RecordBlock(as_bytes(&self.data), as_bytes(&self.ids), as_bytes(&self.rows))
        self.data.size = self.ids.size = self.rows.size = 0
        return block


cdef class BlockIndex:
    """Finds the records of some blocks by id. Records are numbered in order, across the blocks."""

    def __init__(self, blocks):
        cdef RecordBlock block
        cdef size_t total = 0, capacity = 16, number, row
        cdef uint32_t count = 0
        cdef Slot* slot
        self.blocks, self.repeats = list(blocks), []
        for block in self.blocks:
            total += block.count
        while capacity < 2 * total:
            capacity *= 2
        memset(claim(&self.slots, capacity * sizeof(Slot)), 0, capacity * sizeof(Slot))
        cdef Entry* entries = <Entry*>claim(&self.entries, total * sizeof(Entry))
        for number, block in enumerate(self.blocks):
            (<PyObject**>claim(&self.pointers, sizeof(PyObject*)))[0] = <PyObject*>block
            for row in range(block.count):
                entries[count] = Entry(number, row)
                slot = self.slot_for(id_at(block, row), block.rows[row].hash)
                if slot.entry:
                    self.repeats.append((slot.entry - 1, count))
                else:
                    slot[0] = Slot(block.rows[row].hash, count + 1)
                count += 1

    def __dealloc__(self):
        release(&self.entries)
        release(&self.slots)
        release(&self.pointers)

    def first(self, str id not None):
        """Return the number of the first record with an id, or None."""
        cdef Py_ssize_t number = self.entry_for(id)
        return number if number >= 0 else None

    def packed(self, str id not None):
        """Return the first record with an id, or None."""
        cdef Py_ssize_t number = self.entry_for(id)
        if number < 0:
            return None
        cdef Entry* entry = <Entry*>self.entries.data + number
        return self.blocks[entry.block].packed(entry.row)

    def clashes(self):
        """Return the numbers of the records with one id, for each id that several have."""
        numbers = {}
        for first, later in self.repeats:
            numbers.setdefault(first, [first]).append(later)
        return sorted(numbers.values())

    def apart_from(self, BlockIndex other not None):
        """Return the records that the other lacks, or has with other content. No block may be patched."""
        cdef BlockBuilder builder = BlockBuilder()
        cdef RecordBlock block
        cdef size_t row
        cdef uint32_t found
        cdef Entry* entry
        for block in self.blocks:
            for row in range(block.count):
                found = other.slot_for(id_at(block, row), block.rows[row].hash).entry
                entry = <Entry*>other.entries.data + found - 1
                if not found or not are_equal(
                    record_at(block, row), record_at(other.blocks[entry.block], entry.row)
                ):
                    builder.copy_record(block, row)
        return builder.finish()

    cdef Py_ssize_t entry_for(self, str id) except -2:
        cdef bytes encoded = id.encode()
        cdef uint32_t hash = hash_bytes(0, <const char*>encoded, len(encoded))
        return <Py_ssize_t>self.slot_for(span_of(encoded), hash).entry - 1

    cdef Slot* slot_for(self, Bytes id, uint32_t hash) noexcept nogil:
        cdef Slot* slots = <Slot*>self.slots.data
        cdef Entry* entries = <Entry*>self.entries.data
        cdef size_t mask = self.slots.size // sizeof(Slot) - 1, at = hash & mask
        cdef Entry entry
        while slots[at].entry:
            if slots[at].hash == hash:
                entry = entries[slots[at].entry - 1]
                if are_equal(
                    id_at(<RecordBlock>(<PyObject**>self.pointers.data)[entry.block], entry.row), id
                ):
                    break
            at = (at + 1) & mask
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
