"""Tries a rename out before the editor gets it."""

from collections import Counter

from loaderd.formats.language import Location, Refusal, Text
from loaderd.lsp.project import EditedProject
from loaderd.scene.diagnostics import Diagnostic


def checked_rename(project: EditedProject, cursor: Location, name: str) -> dict[Location, str]:
    """Raises `Refusal`, also if the scenes would then have a mistake that they do not have now."""
    texts = project.texts
    project.show(texts)  # The disk may have changed without a word from the editor.
    project.find_entries_again()
    edits = project.language(cursor.text.path).renamed(cursor, name)
    touched = {location.text for location in edits}
    entries = sorted({entry for text in touched for entry in project.entries(text.path)})

    def diagnostics() -> list[Diagnostic]:
        return [each for entry in entries for each in project.scene(entry).diagnostics(visual=False)]

    before = Counter(each.key for each in diagnostics())
    try:
        project.show({**texts, **{text.path: _edited(text, edits) for text in touched}})
        after = diagnostics()
    finally:
        project.show(texts)
    added = Counter(each.key for each in after) - before
    if new := next((each for each in after if each.key in added), None):
        raise Refusal(
            f"it would cause a mistake at {project.text(new.file).path.name}:{new.line}: {new.message}"
        )
    return edits


def _edited(text: Text, edits: dict[Location, str]) -> Text:
    return text.edited((location.span, new) for location, new in edits.items() if location.text is text)
