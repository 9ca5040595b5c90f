"""Makes `loaderd check` see every branch of every random set, and not only the one that is drawn."""

from collections import Counter
from collections.abc import Callable, Iterator

MAX_ROUNDS = 256

Chooser = Callable[[str, int, int], int]
SetSite = tuple[str, int, int]  # a set's file and line, and its number of entries


def choosers() -> Iterator[Chooser]:
    """Yield one chooser for each further load, until each set that was met has given all its entries.

    A set moves on to its next entry only after a round that reached it, so a set in one branch of
    another gets all its turns too. A round must be over before the next chooser is asked for.
    """
    rounds: Counter[SetSite] = Counter()
    for _ in range(MAX_ROUNDS):
        reached: set[SetSite] = set()
        yield _chooser(rounds.copy(), reached)
        rounds.update(reached)
        if all(count >= site[2] for site, count in rounds.items()):
            return


def _chooser(rounds: Counter[SetSite], reached: set[SetSite]) -> Chooser:
    def choose(file: str, line: int, entries: int) -> int:
        reached.add((file, line, entries))
        return rounds[file, line, entries] % entries

    return choose
