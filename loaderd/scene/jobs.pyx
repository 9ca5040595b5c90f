"""Native work, of which one thread can do many pieces in a row without taking the GIL."""

from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS


cdef class Job:
    """Its work is optional: what is not done ahead is done when it is needed."""

    cdef int work(self) except -1 nogil:
        return 0


cdef class Jobs:
    cdef readonly Py_ssize_t current  # the index of the job that is at work

    def work(self, tuple jobs not None):
        if not all([isinstance(job, Job) for job in jobs]):
            raise TypeError("only a job can be done without the GIL")
        cdef PyObject** items = PySequence_Fast_ITEMS(jobs)
        cdef Py_ssize_t count = len(jobs), index
        with nogil:
            for index in range(count):
                self.current = index
                (<Job>items[index]).work()
