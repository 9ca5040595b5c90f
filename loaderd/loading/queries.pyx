"""Runs queries, notes what each one reads, and runs one again only if some of that has changed.

A query's key is its function and its arguments. An input is a query that looks at the disk. Any
other query reads inputs and further queries, and those are its dependencies. An earlier result still
holds if its dependencies, asked again in order, have the fingerprints that they had.

`Files` in formats/interface.py describes the ways of asking.
"""

cimport cython

import threading
from functools import partial
from types import GeneratorType

from xxhash import xxh3_64_intdigest

from loaderd.formats.interface import Keeping
from loaderd.scene.errors import LoadError
from loaderd.scene.jobs import Job, Jobs
from loaderd.system.threads import overlapped

cdef object INPUT = Keeping.INPUT, SMALL = Keeping.SMALL, STORED = Keeping.STORED

# Each walk over results marks them with its own number, so no mark is ever cleared. Until the marks
# have been read, nothing may let another thread in: no hashing, and no new container.
cdef size_t walks = 0


@cython.final
cdef class Result:
    """`calls` are what the query asked its callback, with the answers."""

    cdef readonly tuple key, dependencies
    cdef readonly object value, calls
    cdef public bint is_stored
    cdef object _fingerprint, __weakref__
    cdef size_t mark

    def __cinit__(self, tuple key, value, tuple dependencies=(), calls=(), is_stored=False, fingerprint=None):
        self.key, self.value, self.dependencies = key, value, dependencies
        self.calls, self.is_stored, self._fingerprint = calls, is_stored, fingerprint
        for dependency in dependencies:
            if type(dependency) is not Result:
                raise TypeError("a dependency is a result")

    def __reduce__(self):
        return Result, (self.key, self.value, self.dependencies, self.calls, False, self.fingerprint)

    @property
    def fingerprint(self):
        """A large value is not hashed. What it was made from stands for it."""
        if self._fingerprint is None:
            is_small = self.key[0].keeping is INPUT or self.key[0].keeping is SMALL
            parts = self.value if is_small else (self.calls, fingerprint_of(self.dependencies))
            self._fingerprint = xxh3_64_intdigest(ascii(parts).encode())
        return self._fingerprint


cdef Py_hash_t fingerprint_of(tuple results) except -1:
    return hash(tuple([(<Result>each)._fingerprint or each.fingerprint for each in results]))


cdef class Run:
    """While it has a `job`, its `value` is the generator that has yielded that."""

    cdef readonly dict dependencies
    cdef tuple key
    cdef object value, calls, job


class JobsOf(Jobs):
    """Stands for the dependencies of whichever run's job is at work, since a job may ask queries."""

    def __init__(self, runs):
        self.runs = runs

    def __setitem__(self, result, _):
        self.runs[self.current].dependencies[result] = None


class Running(threading.local):
    def __init__(self, outermost):
        self.dependencies = outermost  # of the query that this thread is running


cdef class Queries:
    """The query results of one snapshot, kept in an order in which each follows its dependencies."""

    # Once a read has failed for a passing cause, or has met a newer file than its digest names,
    # results no longer follow from their dependencies, and nobody else may use them.
    cdef public bint is_consistent
    cdef readonly size_t restored  # how many results came from the cache folder
    cdef readonly dict results
    cdef readonly dict outermost  # the results that no other query asked for
    cdef dict by_argument  # what `ask_each` has met, by its question. That is quicker than a whole key.
    cdef readonly object disk_lock  # held while an input runs
    cdef object store, running

    def __init__(self, store):
        self.is_consistent, self.store = True, store
        self.results, self.outermost, self.by_argument = {}, {}, {}
        self.running, self.disk_lock = Running(self.outermost), threading.RLock()

    def has(self, tuple key):
        return key in self.results

    def ask(self, tuple key):
        cdef Result result = self.result(key)
        self.running.dependencies[result] = None
        return result.value

    def ask_if_ready(self, tuple key):
        cdef Result result = self.results.get(key)
        if result is None or result.calls:
            return None
        self.running.dependencies[result] = None
        return result.value

    def ask_each(self, tuple question, arguments):
        cdef dict known = self.by_argument.setdefault(question, {})
        cdef Result result
        dependencies, values = self.running.dependencies, []
        for argument in arguments:
            if (result := known.get(argument)) is None:
                result = known[argument] = self.result(question + (argument,))
            dependencies[result] = None
            values.append(result.value)
        return values

    def ask_with(self, tuple key, callback):
        """An earlier result also needs the same answers from its callback, so those calls are made again."""
        cdef dict dependencies = self.running.dependencies
        cdef Result result = self.results.get(key)
        if result is None and (result := self.reuse(key)) is not None:
            result = self.results.setdefault(key, result)
        if result is not None:
            dependencies[result] = None  # even if the callback raises
            for question, answer in result.calls:
                if callback(question) != answer:
                    break
            else:
                return result.value
            dependencies.pop(self.results.pop(key), None)
        result = self.results[key] = self.finish(self.start(key, callback))
        dependencies[result] = None
        return result.value

    def ask_ahead(self, keys, callback=None):
        cdef Run run
        stored = self.store.read([key for key in keys if key not in self.results])
        started = (self.start_all(batch, callback) for batch in stored)
        for runs in overlapped(self._work_on, filter(None, started)):
            for run in runs:
                yield self.results.setdefault(run.key, self.finish(run)).value

    cdef list start_all(self, dict stored, callback):
        runs = []
        for key, file in stored.items():
            if (result := self.reuse(key, file)) is None:
                runs.append(self.start(key, callback))
            else:
                self.results.setdefault(key, result)
        return runs

    def _work_on(self, list runs):
        jobs = JobsOf(runs)
        outer, self.running.dependencies = self.running.dependencies, jobs
        try:
            jobs.work(tuple([(<Run>run).job or Job() for run in runs]))
        finally:
            self.running.dependencies = outer
        return runs

    def needed_by(self, roots):
        """Return some results and all that they depend on, in order."""
        cdef list listed = list(self.results.values()), needed = []
        cdef size_t walk = mark_used(listed, list(roots))
        for result in listed:
            if (<Result>result).mark == walk:
                needed.append(result)
        return needed

    def take_over(self, dict results not None, roots, list outdated not None):
        """Take over earlier results, less those that the roots do not need or an outdated input leads to."""
        cdef Result result
        cdef list listed = list(results.values()), unusable = []
        cdef size_t used = mark_used(listed, list(roots)), affected = mark(outdated)
        for result in listed:
            for dependency in result.dependencies:
                if (<Result>dependency).mark == affected:
                    result.mark = affected
                    break
            if result.mark != used:
                unusable.append(result.key)
        for key in unusable:
            del results[key]
        for key, result in self.results.items():
            results.setdefault(key, result)
        self.results, self.by_argument = results, {}

    def result_for(self, tuple key):
        """Unlike `ask`, it makes nothing depend on the result."""
        return self.result(key)

    cdef Result result(self, tuple key):
        cdef Result result = self.results.get(key)
        if result is not None:
            return result
        keeping = key[0].keeping
        if keeping is INPUT:
            with self.disk_lock:
                value = key[0].__wrapped__(self, *key[1:])
                return self.results.setdefault(key, Result(key, value))
        result = None if keeping is SMALL else self.reuse(key)
        return self.results.setdefault(key, result or self.finish(self.start(key, None)))

    cdef Result reuse(self, tuple key, stored=...):
        """Return a result from memory or from the cache folder, if its dependencies are unchanged.

        `stored` is given if the cache folder has been read already.
        """
        cdef Result known = self.store.memory.get(key)
        if known is not None:
            needs = self.unchanged([(each.key, each.fingerprint) for each in known.dependencies])
            if needs is not None:
                return self.share(Result(key, known.value, needs, known.calls, known.is_stored))
        if stored is ...:
            stored = key[0].keeping is STORED and self.store.read_one(key)
        if stored and (needs := self.unchanged(stored.needs)) is not None:
            self.restored += 1
            return self.share(Result(key, stored.value(), needs, stored.calls, True))
        return None

    cdef tuple unchanged(self, needs):
        dependencies = []
        for key, fingerprint in needs:
            try:
                dependencies.append(result := self.result(key))
            except LoadError:
                return None
            if result.fingerprint != fingerprint:
                return None
        return tuple(dependencies)

    cdef Run start(self, tuple key, callback):
        cdef Run run = Run.__new__(Run)
        run.key, run.dependencies, run.calls = key, {}, [] if callback else ()
        function = key[0].__wrapped__
        if callback:
            answer = partial(call_back, self.running, self.running.dependencies, callback, run.calls)
            function = partial(function, callback=answer)
        run.value = self.within(run, function, (self, *key[1:]))
        if type(run.value) is GeneratorType:
            self.resume(run)
        return run

    cdef Result finish(self, Run run):
        while run.job is not None:
            self.resume(run)
        result = Result(run.key, run.value, tuple(run.dependencies), tuple(run.calls))
        return result if run.key[0].keeping is SMALL else self.share(result)

    cdef resume(self, Run run):
        run.job, run.value = self.within(run, next_step, (run.value,))

    cdef within(self, Run run, function, tuple arguments):
        outer, self.running.dependencies = self.running.dependencies, run.dependencies
        try:
            return function(*arguments)
        except BaseException:
            for result in run.dependencies:  # An edit to what it read may lift the failure.
                outer[result] = None
            raise
        finally:
            self.running.dependencies = outer

    cdef Result share(self, Result result):
        if self.is_consistent:
            self.store.memory[result.key] = result
        return result


def next_step(steps):
    try:
        return next(steps), steps
    except StopIteration as end:
        return None, end.value


def call_back(running, outer, callback, list calls, question):
    """What a callback reads is a dependency of whoever gave it."""
    own, running.dependencies = running.dependencies, outer
    try:
        calls.append((question, callback(question)))
    finally:
        running.dependencies = own
    return calls[-1][1]


cdef size_t mark_used(list results, list roots) except 0:
    """Mark the roots and all that they depend on. Each result must come after its dependencies."""
    cdef Result result
    cdef size_t walk = mark(roots)
    for result in reversed(results):
        if result.mark == walk:
            for dependency in result.dependencies:
                (<Result>dependency).mark = walk
    return walk


cdef size_t mark(list results) except 0:
    global walks
    cdef Result result
    walks += 1
    for result in results:
        result.mark = walks
    return walks
