"""A truckfile as a document that can be edited and saved."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self, TypeVar, overload

from loaderd.formats.truck import keywords, placing, removal, storage
from loaderd.formats.truck.canonical import canonical
from loaderd.formats.truck.directives import Defaults
from loaderd.formats.truck.errors import EditError, InUseError
from loaderd.formats.truck.layout import SPAWN_RANK, Layout, Line
from loaderd.formats.truck.numbering import targets_of
from loaderd.formats.truck.presets import Preset
from loaderd.formats.truck.reader import read
from loaderd.formats.truck.rows import Module, Node, Row, SectionConfig, WheelNode
from loaderd.formats.truck.selection import Selection, module_named
from loaderd.formats.truck.source import ending_of, scan
from loaderd.formats.truck.spawn import Vehicle
from loaderd.formats.truck.syntax.line import WORD
from loaderd.formats.truck.writer import Written, directive_in, write
from loaderd.scene.diagnostics import Diagnostic, Diagnostics, did_you_mean, quoted
from loaderd.scene.errors import path_text

R = TypeVar("R", bound=Row)
P = TypeVar("P", bound=Preset)


class Truck:
    """A truckfile. Change a row by setting its fields; everything else is a method here."""

    def __init__(self, title: str = "Untitled") -> None:
        """Start a new truck with no rows."""
        self._read(b"Untitled\n\nend\n", None)
        self.title = title

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Raises `LoadError` if the file cannot be read or passes a limit. Mistakes are `diagnostics`."""
        truck = cls.__new__(cls)
        real = Path(os.path.realpath(path))
        truck._read(storage.read_file(real), real)
        return truck

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        truck = cls.__new__(cls)
        truck._read(data, None)
        return truck

    def _read(self, data: bytes, path: Path | None) -> None:
        self.path = path
        self._on_disk = data
        diagnostics = Diagnostics()
        self._layout: Layout = read(scan(data), self._file, diagnostics)
        self.diagnostics: list[Diagnostic] = list(diagnostics)

    @property
    def _file(self) -> str:
        return path_text(self.path or "")

    # Reading

    @property
    def title(self) -> str:
        return self._layout.title

    @title.setter
    def title(self, title: str) -> None:
        if title.splitlines() != [title] or keywords.keyword_of(title) in (keywords.COMMENT, keywords.GROUP):
            raise EditError(f"a title is one line that is no comment, unlike {quoted(title)}")
        lines, index = self._layout.lines, self._layout.title_index()
        if index is None:
            lines.insert(0, Line(title, keywords.TITLE, (self.root,)))
        elif title != self.title:
            lines[index].source = title + ending_of(lines[index].source)

    def _ensure_title(self) -> None:
        """In an empty file, the first line to be added would be taken for the title."""
        if self._layout.title_index() is None:
            self.title = "Untitled"

    @property
    def flags(self) -> frozenset[str]:
        """The keywords that stand alone and hold for the whole file, such as `rollon`."""
        return frozenset(self._layout.keywords() & keywords.FLAGS)

    @property
    def root(self) -> Module:
        return self._layout.modules[0]

    @property
    def modules(self) -> dict[str, Module]:
        """All but the root, by name."""
        return {module.name: module for module in self._layout.modules if module.name is not None}

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(name for row in self._layout.rows() for name in row.groups))

    @overload
    def rows(self, *, module: Module | None = None, group: str | None = None) -> list[Row]: ...
    @overload
    def rows(self, kind: type[R], *, module: Module | None = None, group: str | None = None) -> list[R]: ...
    def rows(
        self, kind: type[Row] = Row, *, module: Module | None = None, group: str | None = None
    ) -> list[R] | list[Row]:
        """Return the rows of a class, in file order."""
        found = (row for row in self._layout.lines if isinstance(row, kind))
        found = (row for row in found if module is None or module in row.modules)
        return [row for row in found if group is None or group in row.groups]

    def parts(self, owner: Row) -> list[Row]:
        """Return the rows that belong to a prop, flexbody, submesh or camera rail."""
        return [row for row in self._layout.rows() if row.owner is owner]

    @overload
    def presets(self) -> list[Preset]: ...
    @overload
    def presets(self, kind: type[P]) -> list[P]: ...
    def presets(self, kind: type[Preset] = Preset) -> list[P] | list[Preset]:
        """Return the presets that act on some row, in the order of their first use."""
        used = (getattr(row.presets, name) for row in self._layout.rows() for name in row.uses)
        return [preset for preset in dict.fromkeys(used) if isinstance(preset, kind)]

    def users(self, thing: Row | WheelNode | Preset) -> list[Row]:
        """Return the rows that refer to a row or to a node that it generates, or that a preset acts on."""
        if isinstance(thing, Row):
            return removal.users_of(self._layout, {thing})
        if isinstance(thing, WheelNode):
            return [row for row in self._layout.rows() if thing in targets_of(row)]
        kind = thing.KIND
        return [
            row for row in self._layout.rows() if kind in row.uses and getattr(row.presets, kind) == thing
        ]

    def spawn(self, module: str | None = None) -> Vehicle:
        """Build the root and the named module. Raises `LoadError` if there is no such module."""
        chosen = module_named(self._layout, module)
        return Vehicle(Selection(self._layout, chosen, self._file, Diagnostics()))

    # Rows

    def add(
        self, row: R, *, module: Module | None = None, before: Row | None = None, after: Row | None = None
    ) -> R:
        """Add a row beside another, or else as the last of its kind in a module, or in the root."""
        if row.modules:
            raise EditError(f"{row} is in a truck already; move it, or add a copy")
        if type(row) not in SPAWN_RANK:
            raise EditError(f"{type(row).__name__} is a base class, and no kind of row")
        row.modules, row.owner = self._destination(row, module, before, after)
        self._ensure_title()
        if isinstance(row, SectionConfig) and row.name not in self.modules:
            self._layout.modules.append(Module(row.name))
        placing.insert(self._layout, [row], before=before, after=after)
        return row

    def move(
        self, row: Row, *, module: Module | None = None, before: Row | None = None, after: Row | None = None
    ) -> None:
        """Move a row and its parts beside another row, or else to the end of its kind in a module."""
        self._check_in_truck(row, before, after)
        if row is before or row is after:
            return
        modules, row.owner = self._destination(row, module, before, after)
        block = [row, *self.parts(row)]
        moving = set(block)
        self._layout.lines = [line for line in self._layout.lines if line not in moving]
        for each in block:
            each.modules = modules
        placing.insert(self._layout, block, before=before, after=after)

    def _destination(
        self, row: Row, module: Module | None, before: Row | None, after: Row | None
    ) -> tuple[tuple[Module, ...], Row | None]:
        """Return the modules and the owner that a row gets."""
        if sum(place is not None for place in (module, before, after)) > 1:
            raise EditError("give only one of module, before and after")
        self._check_in_truck(module, before, after)
        if neighbour := before or after:
            if SPAWN_RANK[type(row)] != SPAWN_RANK[type(neighbour)] or row.OWNER != neighbour.OWNER:
                raise EditError(f"{row} cannot stand beside {neighbour}, which is of another section")
            return neighbour.modules, neighbour.owner
        if row.OWNER is None:
            return ((module,) if module else row.modules or (self.root,)), None
        if module or not isinstance(row.owner, row.OWNER):
            raise EditError(f"{row} goes where its owner is, which must be a {row.OWNER.__name__}")
        self._check_in_truck(row.owner)
        return row.owner.modules, row.owner

    def _check_in_truck(self, *things: Row | Module | None) -> None:
        for thing in things:
            module = (thing.modules or (thing,))[0] if isinstance(thing, Row) else thing
            if module is not None and module not in self._layout.modules:
                raise EditError(f"{thing!r} is not in this truck")

    def remove(self, *doomed: Row, cascade: bool = False) -> list[Row]:
        """Remove rows with their parts, and return all that went.

        Raises `InUseError` if other rows refer to them. With `cascade` those go too, except that a
        list of nodes which can do without them only gets shorter.
        """
        self._check_in_truck(*doomed)
        return self._remove(doomed, str(doomed[0]) if len(doomed) == 1 else "one of the rows", cascade)

    def _remove(self, doomed: Iterable[Row], what: str, cascade: bool) -> list[Row]:
        whole = removal.with_parts(self._layout, doomed)
        if not cascade and (users := removal.users_of(self._layout, whole)):
            raise InUseError(what, users)
        return removal.remove(self._layout, whole)

    # Presets, groups, modules and flags

    def replace_preset(self, old: P, new: P) -> None:
        """Give every user of a preset another one."""
        if type(old) is not type(new):
            raise EditError(f"a {old.KIND} preset cannot be replaced by a {new.KIND} preset")
        for row in self.users(old):
            row.use(new)

    def remove_preset(self, preset: Preset, *, cascade: bool = False) -> list[Row]:
        """Remove the directives that give a preset. With `cascade`, its users go too."""
        if (users := self.users(preset)) and not cascade:
            raise InUseError(f"the preset {preset.name}", users)
        removed = self._remove(users, "", cascade=True)
        state, kept = Defaults(), []
        for line in self._layout.lines:
            if isinstance(line, Line) and (directive := directive_in(line)):
                state = directive.applied(state)
                if directive.KIND == preset.KIND and getattr(state.presets, preset.KIND) == preset:
                    continue
            kept.append(line)
        self._layout.lines = kept
        return removed

    def rename_group(self, old: str, new: str) -> None:
        for row in self.rows(group=old):
            row.groups = tuple(dict.fromkeys(new if name == old else name for name in row.groups))

    def remove_group(self, name: str, *, cascade: bool = False) -> list[Row]:
        """Remove the `;grp:` lines of a group that no row is in. With `cascade`, its rows go too."""
        if (members := self.rows(group=name)) and not cascade:
            raise InUseError(f"the group {quoted(name)}", members)
        removed = self._remove(members, "", cascade=True)
        self._drop(line for line in self._lines(keywords.GROUP) if name in keywords.groups_of(line.source))
        return removed

    def add_module(self, name: str) -> Module:
        self._check_module_name(name)
        self._ensure_title()
        module = Module(name)
        self._layout.modules.append(module)
        at = placing.end_of_file(self._layout)
        self._layout.lines[at:at] = [
            Line(f"section 0 {name}", "section", (module,)),
            Line("end_section", "end_section", (self.root,)),
        ]
        return module

    def rename_module(self, module: Module, name: str) -> None:
        self._check_named(module)
        self._check_module_name(name)
        for row in self.rows(SectionConfig):
            row.name = name if row.name == module.name else row.name
        module.name = name

    def remove_module(self, module: Module, *, cascade: bool = False) -> list[Row]:
        """Remove a module with no rows of its own. With `cascade`, those rows go too."""
        self._check_named(module)
        own = [row for row in self._layout.rows() if row.modules == (module,)]
        if own and not cascade:
            raise InUseError(f"the module {quoted(module.name or '')}", own)
        declarations = [row for row in self.rows(SectionConfig) if row.name == module.name]
        removed = self._remove(own + declarations, "", cascade=True)
        kept: list[Line | Row] = []
        inside = False
        for line in self._layout.lines:
            closes_it = inside and isinstance(line, Line) and line.keyword == "end_section"
            inside = line.modules == (module,)
            if not inside and not closes_it:
                line.modules = tuple(each for each in line.modules if each is not module)
                kept.append(line)
        self._layout.lines = kept
        self._layout.modules.remove(module)
        return removed

    def _check_named(self, module: Module) -> None:
        self._check_in_truck(module)
        if module is self.root:
            raise EditError("the root cannot be renamed or removed")

    def _check_module_name(self, name: str) -> None:
        if name in self.modules:
            raise EditError(f"there is a module {quoted(name)} already")
        if not WORD.fullmatch(name) or name.startswith((";", "/")):
            raise EditError(f"a module's name is one word, unlike {quoted(name)}")

    def set_flag(self, flag: str, on: bool = True) -> None:
        if flag not in keywords.FLAGS:
            raise EditError(f"{quoted(flag)} is no flag{did_you_mean(flag, sorted(keywords.FLAGS))}")
        if not on:
            self._drop(self._lines(flag))
        elif flag not in self.flags:
            self._ensure_title()
            self._layout.lines.insert((self._layout.title_index() or 0) + 1, Line(flag, flag, (self.root,)))

    def _lines(self, keyword: str) -> list[Line]:
        return [line for line in self._layout.lines if isinstance(line, Line) and line.keyword == keyword]

    def _drop(self, lines: Iterable[Line]) -> None:
        dropped = set(lines)
        self._layout.lines = [line for line in self._layout.lines if line not in dropped]

    # Writing

    def to_bytes(self) -> bytes:
        """Return what `save` would write. Raises `EditError` if some row cannot be written."""
        return write(self._layout, self._file).data

    def formatted(self) -> bytes:
        """Return the canonical form, and leave this document as it is."""
        return canonical(self._layout, self._file).data

    def save(
        self, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False, format: bool = False
    ) -> None:
        """Write to the file that was read, or to another, which the document then belongs to.

        Raises `FileChangedError` if the file is not as it was read, or if the other one exists,
        unless told to overwrite. With `format`, the canonical form is written.
        """
        target = self.path if path is None else Path(os.path.realpath(path))
        if target is None:
            raise EditError("this truck was not read from a file, so give a path")
        written = (canonical if format else write)(self._layout, path_text(target))
        expected = self._on_disk if target == self.path else None
        storage.replace_file(target, written.data, expected=expected, overwrite=overwrite)
        self.path = target
        self._adopt(written)

    def _adopt(self, written: Written) -> None:
        """Make the lines those of the saved file, while rows and modules stay the same objects."""
        modules = {module.name: module for module in (*written.reread.modules, *self._layout.modules)}
        self._layout.modules = [modules[module.name] for module in written.reread.modules]
        lines: list[Line | Row] = []
        for old, new in zip(written.items, written.reread.lines, strict=True):
            new.modules = tuple(modules[module.name] for module in new.modules)
            if isinstance(old, Row) and isinstance(new, Row):
                old.source, old.line = new.source, new.line
                old.presets, old.dangling = new.presets, new.dangling
            if isinstance(old, Node) and isinstance(new, Node):
                old.number, old.misnumbered = new.number, new.misnumbered
            lines.append(old if isinstance(old, Row) else new)
        self._layout.lines = lines
        self._layout.last_unended = lines[-1] if written.reread.last_unended else None
        self._on_disk, self.diagnostics = written.data, written.diagnostics
