"""Huge pages for large buffers. Those are always fresh memory, and a fault for every 4 KiB adds up."""

from cpython.buffer cimport PyBUF_WRITE
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory
from posix.mman cimport MADV_HUGEPAGE, madvise
from posix.unistd cimport _SC_PAGESIZE, sysconf

import os

cdef size_t LARGE = 8 << 20


cdef void prefer_huge_pages(void* start, size_t size) noexcept nogil:
    """It is only advice. It covers whole pages, since `realloc` cannot move a mapping that is split."""
    cdef size_t before
    if size >= LARGE:
        before = <size_t>start % sysconf(_SC_PAGESIZE)
        madvise(<char*>start - before, before + size, MADV_HUGEPAGE)


def read_at(file, Py_ssize_t start, Py_ssize_t size):
    """Return so many bytes of a file, or fewer if it ends first. Several threads may do so at once."""
    cdef bytes data = PyBytes_FromStringAndSize(NULL, size)
    cdef char* room = PyBytes_AS_STRING(data)
    cdef Py_ssize_t done = 0, count = 1
    prefer_huge_pages(room, size)
    while count and done < size:
        count = os.preadv(file.fileno(), [PyMemoryView_FromMemory(room + done, size - done, PyBUF_WRITE)], start + done)
        done += count
    return data if done == size else data[:done]
