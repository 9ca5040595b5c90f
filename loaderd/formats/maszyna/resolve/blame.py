"""Says which missing include would have defined a name, so that the names with no such excuse stand out."""

import re
from collections.abc import Iterable, Mapping

from loaderd.formats.maszyna.includes import is_template
from loaderd.scene.diagnostics import Cause, Diagnostic

# Where a parameter may end within a name: `(p1)_s1`, `(p1)+`, or `(p1)ac` after a digit.
PARAMETER_END = re.compile(r"(?=[\W_])|(?<=\d)(?=\D)|$")
MAX_NAME = 200


class MissingIncludes:
    def __init__(self, diagnostics: Iterable[Diagnostic], parameters: Mapping[str, str]) -> None:
        """`parameters` has, for each word that was passed to a missing file, that file."""
        files = {each.subject: each.key for each in diagnostics if each.code == "missing-include"}
        self._by_parameter = {word: files[file] for word, file in parameters.items() if file in files}
        takers = set(parameters.values())
        parts = (key for file, key in files.items() if file not in takers and not is_template(file or ""))
        self.part = next(parts, None)  # a missing piece of the scenery, which may have defined any name

    def template_for(self, id: str) -> Cause | None:
        """A template makes its names from a parameter, which stands at their start or after a colon."""
        name = id.partition(":")[2][:MAX_NAME]
        for tail in (name, name.partition(":")[2]) if self._by_parameter else ():
            for end in reversed([match.start() for match in PARAMETER_END.finditer(tail)]):
                if cause := self._by_parameter.get(tail[:end]):
                    return cause
        return None
