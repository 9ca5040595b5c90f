"""Pairs up the ends of tracks or wires that meet, in the game's order."""

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from loaderd.scene.buffers cimport Buffer, claim, mix, release

cdef int MAX_CANDIDATES = 256  # free ends looked at in one bucket, so that a heap of them costs no more
cdef double FIRST_CELL = 2.0**40 + 0.5  # makes every coordinate positive, so that a cast rounds it down


# Space is cut into cells, and each cell is hashed to a bucket: a list of ends in their order.
cdef struct Grid:
    End* ends
    int32_t count
    int32_t* firsts
    size_t mask
    double tolerance
    double cells_per_metre


cdef int pair_ends(End* ends, int32_t count, double tolerance) except -1 nogil:
    """Fill in each end's partner.

    Owners search from the last to the first, each with its ends in order, and the earliest free
    end of another owner within the tolerance on each axis wins.
    """
    cdef Buffer buckets = Buffer(NULL, 0, 0)
    cdef size_t size = 16
    cdef int32_t index, last = count - 1, first
    cdef int32_t* bucket
    cdef double* point
    while size < 2 * <size_t>count:
        size *= 2
    memset(claim(&buckets, size * sizeof(int32_t)), -1, size * sizeof(int32_t))
    cdef Grid grid = Grid(
        ends, count, <int32_t*>buckets.data, size - 1, tolerance + 1e-9, 1 / (64 * tolerance)
    )
    for index in range(count - 1, -1, -1):
        point = ends[index].point
        bucket = bucket_of(
            &grid, cell_of(&grid, point[0]), cell_of(&grid, point[1]), cell_of(&grid, point[2])
        )
        ends[index].partner, ends[index].next = -1, bucket[0]
        if not ends[index].is_detached:
            bucket[0] = index
    while last >= 0:
        first = last
        while first and ends[first - 1].owner == ends[last].owner:
            first -= 1
        for index in range(first, last + 1):
            if ends[index].searches and ends[index].partner < 0 and not ends[index].is_detached:
                search(&grid, index)
        last = first - 1
    release(&buckets)
    return 0


cdef inline int64_t cell_of(const Grid* grid, double coordinate) noexcept nogil:
    return <int64_t>(coordinate * grid.cells_per_metre + FIRST_CELL)


cdef inline int32_t* bucket_of(const Grid* grid, uint64_t x, uint64_t y, uint64_t z) noexcept nogil:
    return grid.firsts + (mix(mix(mix(0, x), y), z) & grid.mask)


cdef void search(Grid* grid, int32_t index) noexcept nogil:
    cdef End* end = grid.ends + index
    cdef int64_t[3] low, high
    cdef int64_t x, y, z
    cdef int32_t best = grid.count
    cdef int axis
    for axis in range(3):
        low[axis] = cell_of(grid, end.point[axis] - grid.tolerance)
        high[axis] = cell_of(grid, end.point[axis] + grid.tolerance)
    for x in range(low[0], high[0] + 1):
        for y in range(low[1], high[1] + 1):
            for z in range(low[2], high[2] + 1):
                best = min(best, first_match(grid, bucket_of(grid, x, y, z), end))
    if best < grid.count:
        end.partner, grid.ends[best].partner = best, index


cdef int32_t first_match(Grid* grid, int32_t* link, const End* end) noexcept nogil:
    """Walk a bucket's list, and unlink the ends that have been taken."""
    cdef End* other
    cdef int looked_at = 0
    while link[0] >= 0 and looked_at < MAX_CANDIDATES:
        other = grid.ends + link[0]
        if other.partner >= 0:
            link[0] = other.next
            continue
        if other.owner != end.owner and max(
            fabs(other.point[0] - end.point[0]),
            fabs(other.point[1] - end.point[1]),
            fabs(other.point[2] - end.point[2]),
        ) <= grid.tolerance:
            return link[0]
        link = &other.next
        looked_at += 1
    return grid.count
