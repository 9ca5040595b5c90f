"""Goes through a scene's parts in order, and reads those that are likely to come next on other cores."""

import sys
from functools import partial
from itertools import accumulate
from typing import cast

from loaderd.formats.interface import Files, Key
from loaderd.formats.maszyna.assets import Installation
from loaderd.formats.maszyna.branches import Chooser
from loaderd.formats.maszyna.core.reader import chain_after
from loaderd.formats.maszyna.core.stream import MAX_EXPANSION
from loaderd.formats.maszyna.groups import Batch
from loaderd.formats.maszyna.includes import includes_of
from loaderd.formats.maszyna.parts import SPLICE, Include, Part, Start, Verdict, read_part
from loaderd.scene.diagnostics import Site
from loaderd.scene.errors import LoadError, path_text

# Parts nest 128 deep at up to 9 calls each, and the innermost may still have to import a library.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 2500))


class Guesser:
    """Guesses that the next includes of one file are parts that start in the state that the last one did.

    It guesses four times as far each time that it was right, and starts over when it was wrong. So there
    are never many wrong guesses without many right ones.
    """

    def __init__(self, files: Files, scenery: str, outer: Start) -> None:
        includes = includes_of(files, scenery, outer.path)
        inner = {each.path: each.written for each in includes if each.path and not each.is_template}
        self._chains = [(path, chain_after(outer.chain, written)) for path, written in inner.items()]
        self._indexes = {path: index for index, path in enumerate(inner)}
        self._expected: Start | None = None  # the one after its last guesses
        self._reach = 0

    def after(self, start: Start) -> list[Start]:
        self._reach = 4 * self._reach + 3 if start == self._expected else 0
        first = self._indexes.get(start.path, len(self._chains)) + 1
        chains = self._chains[first : first + self._reach + 1]
        guesses = [Start(path, start.state, start.depth, chain) for path, chain in chains]
        self._expected = guesses.pop() if len(guesses) > self._reach else None
        return guesses


class Walk:
    """A `chooser` decides random sets in the place of the seed, in all files but those that are `undrawn`."""

    def __init__(
        self, files: Files, installation: Installation, chooser: Chooser | None, undrawn: frozenset[str]
    ) -> None:
        self.parts: dict[str, Part | None] = {}  # by path, every file that might have been one, in order
        self.chains: dict[str, tuple[Site, ...]] = {}  # for each part's file, the includes that led to it
        self.drew = False
        self._files = files
        self._installation = installation
        self._chooser = chooser
        self._undrawn = undrawn
        self._spent = 0
        self._may_guess = chooser is None  # A chooser notes each set that it meets.
        self._guessers: dict[Start, Guesser] = {}

    def run(self, entry: str) -> list[Batch]:
        """Return all that the scene defines, in order."""
        batches: list[Batch] = []
        self._gather(self._part(None, Start(entry, b"", 0, 0), path_text(entry), ()), batches)
        return batches

    def _gather(self, part: Part, batches: list[Batch]) -> None:
        for content in part.contents:
            if not isinstance(content, str):
                batches.append(content)
            elif inner := self.parts[content]:
                self._gather(inner, batches)

    def _part(self, outer: Start | None, start: Start, file: str, chain: tuple[Site, ...]) -> Part:
        """An edit comes through here for every part, so one that is known takes the shortest way."""
        self.parts[start.path], self.chains[file] = None, chain
        mark, key = (len(self.parts), self._spent), self._key(start)
        part: Part | None = self._files.ask_if_ready(key)
        if part is None:
            if outer and self._may_guess:
                self._read_ahead(outer, start)
            part = cast(Part, self._files.ask_with(key, partial(self._judge, start, chain, mark)))
        self.drew |= part.drew
        if part.end.action == "part" or outer is None:
            self.parts[start.path] = part
            self._spend(part.spent, file)
        else:
            self._go_back(mark)
        return part

    def _judge(
        self, outer: Start, chain: tuple[Site, ...], mark: tuple[int, int], include: Include
    ) -> Verdict:
        """Decide whether an include is a part."""
        start, file, sites, spent, is_template, is_first = include
        if is_first:  # The outer part may be starting again, so its inner parts so far are forgotten.
            self._go_back(mark)
        if start.path in self.parts:
            return Verdict("cycle" if any(site.file == file for site in sites + chain) else "repeat")
        if is_template:
            self.parts[start.path] = None
            return SPLICE
        self._spend(spent, file)
        verdict = self._part(outer, start, file, sites + chain).end
        self._spent -= spent
        return verdict

    def _read_ahead(self, outer: Start, start: Start) -> None:
        if self._files.has(self._key(start)):
            return
        if outer not in self._guessers:
            self._guessers[outer] = Guesser(self._files, self._installation.scenery, outer)
        guesses = [each for each in self._guessers[outer].after(start) if each.path not in self.parts]
        parts = self._files.ask_ahead(map(self._key, [start, *guesses]), self._guess) if guesses else ()
        try:
            self._may_guess = all(
                total <= MAX_EXPANSION for total in accumulate(each.spent for each in parts)
            )
        except LoadError:  # It is raised again if the guess was right.
            self._may_guess = False

    def _guess(self, include: Include) -> Verdict:
        """Answer as `_judge` probably will. If that answers otherwise, the part is read again."""
        if include.start.path in self.parts:
            return Verdict("repeat")
        return SPLICE if include.is_template else Verdict("part", include.start.state)

    def _key(self, start: Start) -> Key:
        return read_part, self._installation, start, None if start.path in self._undrawn else self._chooser

    def _spend(self, cost: int, file: str) -> None:
        self._spent += cost
        if self._spent > MAX_EXPANSION:
            raise LoadError("limit", f"includes expand the scene past the limit of 1 GiB, in {file}")

    def _go_back(self, mark: tuple[int, int]) -> None:
        count, self._spent = mark
        while len(self.parts) > count:
            self.parts.popitem()
