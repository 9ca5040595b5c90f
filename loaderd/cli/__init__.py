"""The command line. Each command is a module, imported only when it runs, so that all start quickly."""

import os
from importlib import import_module
from typing import Any, cast

import click

from loaderd import __version__

COMMANDS = {
    "serve": "Run the daemon.",
    "load": "Stream a scene, and show its timeline and counts.",
    "view": "Show a scene in the browser, and follow its edits.",
    "play": "Drive a scene's train, and see its edits under it.",
    "check": "Report the mistakes in scenes.",
    "lsp": "Run a language server for an editor, on stdin and stdout.",
    "dump": "Print a scene as JSON Lines.",
    "export": "Write a scene or a model as binary glTF.",
    "bake": "Bring twins up to date.",
    "clean": "Remove twins.",
    "status": "Show what the daemon is doing.",
    "truck": "Inspect and format Rigs of Rods truckfiles.",
    "example": "Write the example worlds into a folder.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return cast(click.Command, import_module(f"{__name__}.{cmd_name}").command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # The reader has seen enough, and click ends quietly.
        except OSError as error:  # such as a full disk behind standard output
            if isinstance(error, FileNotFoundError) and not _has_working_folder():
                raise click.ClickException("the working folder no longer exists; `cd` to it again") from None
            raise click.ClickException(str(error)) from None


def _has_working_folder() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False


@click.group(
    cls=LazyGroup,
    commands=[click.Command(name) for name in COMMANDS],  # only for click's "did you mean"
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="loaderd")
def main() -> None:
    """Compile simulator worlds into binary twins, and stream them to games.

    Reads MaSzyna sceneries, Open Rails routes and Rigs of Rods truckfiles.
    """
