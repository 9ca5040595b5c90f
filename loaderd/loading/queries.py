"""Runs queries, notes what each one reads, and runs one again only if some of that has changed.

A query's key is its function and its arguments. An input is a query that looks at the disk. Any
other query reads inputs and further queries, and those are its dependencies. An earlier result still
holds if its dependencies, asked again in order, have the fingerprints that they had.
"""

import itertools
import secrets
import threading
from collections.abc import Callable, Iterable
from typing import Any

from xxhash import xxh3_64_intdigest

from loaderd.formats.interface import Keeping, Key
from loaderd.loading.graph import Result, reachable, unusable
from loaderd.loading.results import ResultStore
from loaderd.scene.errors import LoadError

Callback = Callable[[Any], Any]

# A large value is not hashed. Each run gets a number for a fingerprint. The numbers start at random,
# so that none equals a fingerprint that another process has stored.
_run_numbers = itertools.count(secrets.randbits(63))


class _Running(threading.local):
    def __init__(self, outermost: dict[Result, None]) -> None:
        self.dependencies = outermost  # of the query that this thread is running


class Queries:
    """The query results of one snapshot, kept in an order in which each follows its dependencies."""

    def __init__(self, store: ResultStore) -> None:
        # Once a read has failed for a passing cause, or has met a newer file than its digest names,
        # results no longer follow from their dependencies, and nobody else may use them.
        self.is_consistent = True
        self.restored = 0  # how many results came from the cache folder
        self._store = store
        self._results: dict[Key, Result] = {}
        self._outermost: dict[Result, None] = {}  # what was asked for by no other query
        self._running = _Running(self._outermost)

    def ask(self, key: Key) -> Any:
        result = self._results.get(key) or self._evaluate(key)
        self._running.dependencies[result] = None
        return result.value

    def ask_with(self, key: Key, callback: Callback) -> Any:
        """An earlier result also needs the same answers from its callback, so those calls are made again."""
        dependencies = self._running.dependencies
        if known := self._results.get(key) or self._reuse(key):
            dependencies[self._results.setdefault(key, known)] = None  # even if the callback raises
            for question, answer in known.calls:
                if callback(question) != answer:
                    break
            else:
                return known.value
            dependencies.pop(self._results.pop(key), None)
        result = self._results[key] = self._run(key, callback)
        dependencies[result] = None
        return result.value

    def used(self) -> list[Result]:
        """Return the results that were asked for, directly or not, in order."""
        return reachable(list(self._results.values()), list(self._outermost))

    def _inherit(self, earlier: "Queries", results: dict[Key, Result], outdated: list[Result]) -> None:
        """Take over a copy of earlier results, less those that are unused or depend on an outdated input."""
        for result in unusable(list(results.values()), list(earlier._outermost), outdated):
            del results[result.key]
        for key, result in self._results.items():
            results.setdefault(key, result)
        self._results = results

    def _result(self, key: Key) -> Result:
        return self._results.get(key) or self._evaluate(key)

    def _evaluate(self, key: Key) -> Result:
        keeping = key[0].keeping
        if keeping is Keeping.INPUT:
            return self._look(key)
        result = (keeping is not Keeping.SMALL and self._reuse(key)) or self._run(key)
        return self._results.setdefault(key, result)

    def _look(self, key: Key) -> Result:
        value = key[0].__wrapped__(self, *key[1:])
        return self._results.setdefault(key, Result(key, value, _fingerprint(value)))

    def _reuse(self, key: Key) -> Result | None:
        """Return a result from memory or from the cache folder, if its dependencies are unchanged."""
        if known := self._store.recall(key):
            needs = ((each.key, each.fingerprint) for each in known.dependencies)
            if (dependencies := self._unchanged(needs)) is not None:
                return self._share(known.based_on(dependencies))
        if key[0].keeping is Keeping.STORED and (stored := self._store.read(key, self._unchanged)):
            stored.fingerprint = next(_run_numbers)
            self.restored += 1
            return self._share(stored)
        return None

    def _unchanged(self, needs: Iterable[tuple[Key, int]]) -> tuple[Result, ...] | None:
        dependencies, results = [], self._results
        for key, fingerprint in needs:
            try:
                result = results.get(key) or self._evaluate(key)
            except LoadError:
                return None
            if result.fingerprint != fingerprint:
                return None
            dependencies.append(result)
        return tuple(dependencies)

    def _run(self, key: Key, callback: Callback | None = None) -> Result:
        running, query, calls = self._running, key[0], []
        outer = running.dependencies
        own = running.dependencies = {}

        def call(question: object) -> object:
            running.dependencies = outer  # What the callback reads is a dependency of the caller.
            try:
                calls.append((question, callback and callback(question)))
            finally:
                running.dependencies = own
            return calls[-1][1]

        try:
            value = (
                query.__wrapped__(self, *key[1:], callback=call)
                if callback
                else query.__wrapped__(self, *key[1:])
            )
        except BaseException:
            outer.update(own)  # An edit to what it read may lift the failure.
            raise
        finally:
            running.dependencies = outer
        if query.keeping is Keeping.SMALL:
            return Result(key, value, _fingerprint(value), tuple(own))
        return self._share(Result(key, value, next(_run_numbers), tuple(own), calls))

    def _share(self, result: Result) -> Result:
        if self.is_consistent:
            self._store.remember(result)
        return result


def _fingerprint(value: object) -> int:
    return xxh3_64_intdigest(ascii(value).encode())
