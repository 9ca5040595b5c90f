"""Follows docs/tutorial.md from top to bottom, as a reader does.

A `maszyna` block is saved as the scenery, a `diff` block edits it, and an `sh` block is run. A `text` block
below a command is all that it prints, with `...` for any text.
"""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path
from urllib.request import urlopen

from PIL import Image

from tests.support import LOADERD, PATIENCE, REPOSITORY

PAGE = (REPOSITORY / "docs/tutorial.md").read_text()
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", PAGE)
SCENERY = Path("scenery/halt.scn")


def edit(diff):
    text, lines = SCENERY.read_text(), diff.splitlines(keepends=True)
    for old, new in zip(lines[::2], lines[1::2], strict=True):
        assert (old[0], new[0], text.count(old[1:])) == ("-", "+", 1), old
        text = text.replace(old[1:], new[1:])
    SCENERY.write_text(text)


def view(arguments):
    with subprocess.Popen(
        [*LOADERD, *arguments, "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            with urlopen(re.search(r"http://\S+", process.stdout.readline())[0], timeout=PATIENCE) as page:
                assert b"<canvas" in page.read()
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


def run(arguments, expected):
    if arguments[0] == "play" and "--offscreen" not in arguments:
        arguments += ["--offscreen", "--seconds", "0"]
    done = subprocess.run(
        [*LOADERD, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=4 * PATIENCE,
    )
    assert re.fullmatch(".*".join(map(re.escape, expected.split("..."))), done.stdout, re.DOTALL), done.stdout
    assert done.returncode == (": error: " in done.stdout)


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code, output in BLOCKS:
        if language == "maszyna":
            SCENERY.write_text(first_version := code)
        elif language == "diff":
            edit(code)
        else:
            assert language == "sh"
            for program, *arguments in map(shlex.split, code.splitlines()):
                if program == "cd":
                    os.chdir(*arguments)
                elif [program, arguments[0]] == ["loaderd", "view"]:
                    view(arguments)
                else:
                    assert program == "loaderd"
                    run(arguments, output or "...")

    assert SCENERY.read_text() == first_version
    with Image.open("halt.png") as picture:
        red, green, blue = picture.convert("RGB").getpixel((100, picture.height - 100))
    assert green > max(red, blue), "the meadow is not drawn"
