"""What the commands share in writing to a terminal or a pipe."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


def printable(text: str) -> str:
    """Escape control characters, so that a user's text cannot steer a terminal or forge a line."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def warn(message: str) -> None:
    click.echo(f"{click.style('warning:', fg='yellow', bold=True)} {printable(message)}", err=True)


class Failure(click.ClickException):
    """Ends a command with a message and exit status 1."""

    def __init__(self, cause: object) -> None:
        super().__init__(printable(str(cause)))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that shows a stage, how much is done and its total, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("starting", total=None)
        yield lambda stage, done, total: progress.update(task, description=stage, completed=done, total=total)
