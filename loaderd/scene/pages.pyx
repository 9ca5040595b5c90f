"""Huge pages for large buffers. Those are always fresh memory, and a fault for every 4 KiB adds up."""

from cpython.buffer cimport PyBUF_WRITE
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from posix.mman cimport MADV_HUGEPAGE, madvise
from posix.unistd cimport _SC_PAGESIZE, sysconf

cdef size_t LARGE = 8 << 20


cdef void prefer_huge_pages(void* start, size_t size) noexcept nogil:
    """It is only advice. It covers whole pages, since `realloc` cannot move a mapping that is split."""
    cdef size_t before
    if size >= LARGE:
        before = <size_t>start % sysconf(_SC_PAGESIZE)
        madvise(<char*>start - before, before + size, MADV_HUGEPAGE)


def read_rest(file, Py_ssize_t expected):
    """Return what `file.readall()` would, which is probably so many bytes."""
    if expected < <Py_ssize_t>LARGE:
        return file.readall()
    cdef bytes data = PyBytes_FromStringAndSize(NULL, expected)
    cdef char* room = PyBytes_AS_STRING(data)
    prefer_huge_pages(room, expected)
    count = file.readinto(PyMemoryView_FromMemory(room, expected, PyBUF_WRITE))
    return data[:count] + file.readall()
