"""What editing and saving raise. Reading raises only `LoadError`."""

from collections.abc import Sequence

from loaderd.formats.truck.rows import Row

_LISTED_USERS = 10


class EditError(ValueError):
    """An edit is impossible, or its result cannot be written as a truckfile. Nothing was changed."""


class InUseError(EditError):
    """Something cannot be removed, because the rows in `users` refer to it."""

    def __init__(self, what: str, users: Sequence[Row]) -> None:
        listed = ", ".join(str(row) for row in users[:_LISTED_USERS])
        more = f" and {len(users) - _LISTED_USERS:,} more" if len(users) > _LISTED_USERS else ""
        super().__init__(f"{what} is used by {listed}{more}; pass cascade=True to remove those too")
        self.users = list(users)


class FileChangedError(EditError):
    """Saving would overwrite something that the document has not read."""
