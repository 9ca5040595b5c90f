"""Pairs up the ends of tracks or wires that meet, in the game's order."""

from libc.math cimport fabs, floor
from libc.stdint cimport int32_t, int64_t

from loaderd.scene.buffers cimport *

cdef int MAX_CANDIDATES = 256  # free ends looked at in one cell, so that a heap of them costs no more


cdef struct End:
    double point[3]
    int32_t owner
    int32_t partner
    int32_t next  # the next end in its cell
    bint searches


def pair_ends(list ends not None, double tolerance):
    """Return each end's partner, or -1. An end is its point, its owner's number and whether it searches.

    Owners search from the last to the first, each with its ends in order, and the earliest free
    end of another owner within the tolerance on each axis wins.
    """
    cdef Grid grid = Grid(ends, tolerance)
    with nogil:
        grid.pair_all()
    return [grid.ends[index].partner for index in range(grid.count)]


cdef class Grid:
    cdef Buffer storage, firsts  # End; int32_t, the first end in each cell
    cdef Interner cells
    cdef End* ends
    cdef int32_t count
    cdef double tolerance, cell_size

    def __cinit__(self, list ends, double tolerance):
        cdef End* end
        self.tolerance, self.cell_size = tolerance + 1e-9, 16 * tolerance
        for (x, y, z), owner, searches in ends:
            end = <End*>claim(&self.storage, sizeof(End))
            end.point[0], end.point[1], end.point[2] = x, y, z
            end.owner, end.partner, end.searches = owner, -1, searches
        self.ends, self.count = <End*>self.storage.data, len(ends)

    def __dealloc__(self):
        release(&self.storage)
        release(&self.firsts)
        release_interner(&self.cells)

    cdef inline int64_t cell_of(self, double coordinate) noexcept nogil:
        return <int64_t>floor(coordinate / self.cell_size + 0.5)

    cdef int pair_all(self) except -1 nogil:
        cdef int32_t index, last, first
        cdef int64_t[3] key
        cdef size_t cell
        for index in range(self.count - 1, -1, -1):
            for cell in range(3):
                key[cell] = self.cell_of(self.ends[index].point[cell])
            cell = intern(&self.cells, key, sizeof(key))
            if cell * sizeof(int32_t) == self.firsts.size:
                (<int32_t*>claim(&self.firsts, sizeof(int32_t)))[0] = -1
            self.ends[index].next = (<int32_t*>self.firsts.data)[cell]
            (<int32_t*>self.firsts.data)[cell] = index

        last = self.count - 1
        while last >= 0:
            first = last
            while first and self.ends[first - 1].owner == self.ends[last].owner:
                first -= 1
            for index in range(first, last + 1):
                if self.ends[index].searches and self.ends[index].partner < 0:
                    self.search(index)
            last = first - 1
        return 0

    cdef void search(self, int32_t index) noexcept nogil:
        cdef End* end = self.ends + index
        cdef int64_t[3] low, high, key
        cdef int64_t x, y, z
        cdef int32_t best = self.count
        cdef Py_ssize_t cell
        for cell in range(3):
            low[cell] = self.cell_of(end.point[cell] - self.tolerance)
            high[cell] = self.cell_of(end.point[cell] + self.tolerance)
        for x in range(low[0], high[0] + 1):
            for y in range(low[1], high[1] + 1):
                for z in range(low[2], high[2] + 1):
                    key[0], key[1], key[2] = x, y, z
                    cell = look_up(&self.cells, key, sizeof(key))
                    if cell >= 0:
                        best = min(best, self.first_match(<int32_t*>self.firsts.data + cell, end))
        if best < self.count:
            end.partner, self.ends[best].partner = best, index

    cdef int32_t first_match(self, int32_t* link, const End* end) noexcept nogil:
        """Walk a cell's list, and unlink the ends that have been taken."""
        cdef End* other
        cdef int looked_at = 0
        while link[0] >= 0 and looked_at < MAX_CANDIDATES:
            other = self.ends + link[0]
            if other.partner >= 0:
                link[0] = other.next
                continue
            if other.owner != end.owner and max(
                fabs(other.point[0] - end.point[0]),
                fabs(other.point[1] - end.point[1]),
                fabs(other.point[2] - end.point[2]),
            ) <= self.tolerance:
                return link[0]
            link = &other.next
            looked_at += 1
        return self.count
