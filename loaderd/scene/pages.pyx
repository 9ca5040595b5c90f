"""Huge pages for large buffers. Those are always fresh memory, and a fault for every 4 KiB adds up."""

from cpython.buffer cimport PyBUF_WRITE
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.memoryview cimport PyMemoryView_FromMemory

from loaderd.system.files import preadv


cdef extern from "loaderd/system/pages.h" nogil:
    void advise_huge_pages(void* start, size_t size)


cdef size_t LARGE = 8 << 20


cdef void prefer_huge_pages(void* start, size_t size) noexcept nogil:
    if size >= LARGE:
        advise_huge_pages(start, size)


def read_at(file, Py_ssize_t start, Py_ssize_t size):
    """Return so many bytes of a file, or fewer if it ends first. Several threads may do so at once."""
    cdef bytes data = PyBytes_FromStringAndSize(NULL, size)
    cdef char* room = PyBytes_AS_STRING(data)
    cdef Py_ssize_t done = 0, count = 1
    prefer_huge_pages(room, size)
    while count and done < size:
        count = preadv(file.fileno(), [PyMemoryView_FromMemory(room + done, size - done, PyBUF_WRITE)], start + done)
        done += count
    return data if done == size else data[:done]
