"""The results of queries, and the two walks over their dependencies that every edit makes."""

cimport cython

cdef size_t walks = 0  # Each walk marks results with its own number, so no mark is ever cleared.


@cython.final
cdef class Result:
    cdef readonly tuple key, dependencies
    cdef readonly object value, calls
    cdef public object fingerprint
    cdef public bint is_stored
    cdef size_t mark
    cdef object __weakref__

    def __init__(
        self, tuple key, value, fingerprint, tuple dependencies not None=(), calls=(), is_stored=False
    ):
        """`calls` are what the query asked its callback, with the answers."""
        self.key, self.value, self.fingerprint = key, value, fingerprint
        self.dependencies, self.calls, self.is_stored = dependencies, calls, is_stored
        for dependency in dependencies:
            if type(dependency) is not Result:
                raise TypeError("a dependency is a result")

    def based_on(self, tuple dependencies):
        return Result(self.key, self.value, self.fingerprint, dependencies, self.calls, self.is_stored)


cpdef list reachable(list results, list roots):
    """Return those results that the roots depend on, and the roots. Each must come after its dependencies."""
    cdef Result result
    cdef size_t walk = start_walk(roots)
    cdef list found = []
    for result in reversed(results):
        if result.mark == walk:
            for dependency in result.dependencies:
                (<Result>dependency).mark = walk
            found.append(result)
    found.reverse()
    return found


def unusable(list results not None, list roots not None, list outdated not None):
    """Return the results that the roots do not depend on, or that lead back to an outdated one."""
    cdef Result result
    reachable(results, roots)
    cdef size_t used = walks, affected = start_walk(outdated)
    cdef list found = []
    for result in results:
        for dependency in result.dependencies:
            if (<Result>dependency).mark == affected:
                result.mark = affected
                break
        if result.mark != used:
            found.append(result)
    return found


cdef size_t start_walk(list first) except 0:
    global walks
    cdef Result result
    walks += 1
    for result in first:
        result.mark = walks
    return walks
