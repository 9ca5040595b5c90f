"""The open texts laid over the disk, and the scenes that they are part of."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from loaderd.formats import FORMATS, OTHER_ENTRIES, format_of
from loaderd.formats.interface import Linked, Request
from loaderd.formats.language import Language, Refusal, Text
from loaderd.loading.disk import EditedDisk
from loaderd.loading.engine import Engine, Revision
from loaderd.loading.fetching import Workspace
from loaderd.loading.paths import Roots
from loaderd.loading.scenes import Scene
from loaderd.loading.scheduler import Scheduler
from loaderd.loading.snapshot import Snapshot
from loaderd.lsp.turns import RightOfWay, YieldingDisk, YieldingSnapshot
from loaderd.scene.errors import LoadError
from loaderd.system.paths import real_path, slashed
from loaderd.twins.sources import read_source
from loaderd.twins.store import Store

MAX_SCENES = 4  # in which one file is checked
MAX_SCENES_OF_A_RENAME = 32
KEPT_TEXTS = 256


class EditedProject:
    """Implements `Project`. One thread at a time may use it."""

    def __init__(self, store: Store, scheduler: Scheduler, way: RightOfWay | None = None) -> None:
        """With another thread's right of `way`, it is the project of the thorough checks."""
        self.texts: Mapping[Path, Text] = {}  # the open ones, by real path
        self._store, self._scheduler = store, scheduler
        self.is_thorough, self._way = way is not None, way or RightOfWay()
        self._disk = YieldingDisk(way) if way else EditedDisk()
        self._engines: dict[Path, Engine] = {}  # by root
        self._surveys: dict[Path, Snapshot] = {}  # by root
        self._entries: dict[Path, list[Path]] = {}
        self._latest: dict[Path, Scene] = {}  # by entry file
        # What is known to hold since the texts were last shown:
        self._scenes: dict[Path, Scene] = {}
        self._surveyed: set[Path] = set()
        self._read: dict[Path | str, Text] = {}
        self._plain = Language(self)
        self._languages: list[Language] = [
            import_module(name).LANGUAGE(self, format.scenes)
            for format in reversed(FORMATS)
            if find_spec(name := f"loaderd.formats.{format.package}.language")
        ]

    def show(self, texts: Mapping[Path, Text]) -> None:
        """Take the editor's texts, and look at the disk again when next asked."""
        unchanged = {path for path, text in texts.items() if self.texts.get(path) is text}
        self._disk.texts = {
            slashed(path): self._disk.texts[slashed(path)] if path in unchanged else text.encoded()
            for path, text in texts.items()
        }
        self.texts, self._scenes, self._surveyed, self._read = texts, {}, set(), {}

    def language(self, path: Path) -> Language:
        """An `.inc` is MaSzyna's unless another format knows it for its own."""
        return next((each for each in self._languages if each.reads(path)), None) or self._plain

    def files(self, path: Path) -> Snapshot:
        if (root := self._root_of(path)) not in self._surveyed:
            snapshot = YieldingSnapshot(self._engine(root).workspace, self._way)
            if earlier := self._surveys.get(root):
                snapshot.inherit(earlier, snapshot.outdated_in(earlier))
            self._surveys[root] = snapshot
            self._surveyed.add(root)
        return self._surveys[root]

    def text(self, path: Path | str) -> Text:
        if path not in self._read:
            real = Path(real_path(path))
            self._read[path] = self.texts.get(real) or _saved_text(real, _stamp_of(real), self.language(real))
        return self._read[path]

    def entries(self, path: Path) -> list[Path]:
        """The answer stays until `find_entries_again`, as finding it costs too much for each keystroke."""
        if path not in self._entries:
            language = self.language(path)
            is_known = language.reads(path) or format_of(path, OTHER_ENTRIES)
            self._entries[path] = language.entries(self.files(path), path) if is_known else []
        return self._entries[path]

    def entries_in_use(self, path: Path) -> list[Path]:
        return sorted(self.entries(path), key=lambda entry: entry not in self.texts)[:MAX_SCENES]

    def open_entries(self) -> list[Path]:
        return list(dict.fromkeys(entry for path in self.texts for entry in self.entries_in_use(path)))

    def find_entries_again(self) -> list[Path]:
        self._entries = {}
        return self.open_entries()

    def scenes(self, path: Path, *, every: bool = False) -> Sequence[Linked]:
        if every and (count := len(self.entries(path))) > MAX_SCENES_OF_A_RENAME:
            raise Refusal(
                f"{path.name} is part of {count} scenes, past the limit of {MAX_SCENES_OF_A_RENAME}"
            )
        return [self.scene(entry).linked for entry in (self.entries if every else self.entries_in_use)(path)]

    def scene(self, entry: Path, check: Callable[[], None] | None = None) -> Scene:
        """`check` may raise `Superseded`. A first load is never given up, as the next one builds on it."""
        if entry not in self._scenes:
            engine = self._engine(self._root_of(entry))
            can_only_be_checked = format_of(entry, OTHER_ENTRIES) is not None
            request = Request(entry, thorough=self.is_thorough or can_only_be_checked)
            earlier = self._latest.get(entry)
            snapshot = YieldingSnapshot(engine.workspace, self._way, check if earlier else None)
            self._scenes[entry] = self._latest[entry] = engine.follow(request, Revision(snapshot, earlier))
            snapshot.check = None
        return self._scenes[entry]

    def keep_only(self, entries: Collection[Path]) -> None:
        self._latest = {entry: scene for entry, scene in self._latest.items() if entry in entries}

    def _root_of(self, path: Path) -> Path:
        language, format = self.language(path), format_of(path, OTHER_ENTRIES)
        return format.linker.root_of(path) if format and language is self._plain else language.root_of(path)

    def _engine(self, root: Path) -> Engine:
        if root not in self._engines:
            workspace = Workspace(Roots([root]), self._store, self._scheduler, self._disk)
            self._engines[root] = Engine(workspace)
        return self._engines[root]


def _stamp_of(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(KEPT_TEXTS)
def _saved_text(path: Path, stamp: tuple[int, ...], language: Language) -> Text:
    try:
        return Text(path, language.decode(read_source(slashed(path))[0]))
    except LoadError:
        return Text(path, "")
