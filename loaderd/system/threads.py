"""Gives other cores the work that needs no GIL.

Two threads that both run Python spend more time handing the GIL over than they gain. So one thread does
all the Python, and others get only work that gives the GIL up for long.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from loaderd.system.processes import core_count

T = TypeVar("T")
R = TypeVar("R")

HELPERS = min(core_count(), 4) - 1

_helpers = ThreadPoolExecutor(max(HELPERS, 1), "helper")


def batched(items: list[T], size: int) -> list[list[T]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def overlapped(work: Callable[[T], R], items: Iterable[T], ahead: int = 3 * HELPERS) -> Iterator[R]:
    """As `map`, but helpers work on some items `ahead` while this thread makes items and uses results."""
    first = list(islice(rest := iter(items), 2))
    if len(first) < 2 or not HELPERS:
        yield from map(work, chain(first, rest))
        return
    queue: deque[tuple[T, Future[R]]] = deque()
    for item in chain(first, rest):
        queue.append((item, _helpers.submit(work, item)))
        while queue and (len(queue) > ahead or queue[0][1].done()):
            yield _next_result(work, queue)
    while queue:
        yield _next_result(work, queue)


def _next_result(work: Callable[[T], R], queue: deque[tuple[T, Future[R]]]) -> R:
    """Rather than wait for it, do work that no helper has started."""
    for index, (item, future) in enumerate(list(queue)):
        if not queue[0][1].done() and future.cancel():
            queue[index] = item, Future()
            queue[index][1].set_result(work(item))
    return queue.popleft()[1].result()
