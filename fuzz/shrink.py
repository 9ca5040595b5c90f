"""Minimises an input that raises: `python -m fuzz.shrink TARGET INPUT OUTPUT`. Needs no atheris."""

import re
import sys
import traceback
from pathlib import Path

from fuzz.targets import TARGETS

PIECES = (rb"(?s).+?(?:\n(?=@@@ )|\Z)", rb"[^\n]*\n|[^\n]+", rb"\S+\s*|\s+", rb"(?s).")


def fault_of(error):
    """Name a kind of fault, by what was raised and where."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = re.sub(r"\W+", "-", str(error))[:40] if isinstance(error, AssertionError) else ""
    return f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}-{detail}".rstrip("-")


def shrunk(target, data):
    """Drop files, lines, words and then bytes, for as long as the fault stays the same."""

    def fault(candidate):
        try:
            target(candidate)
        except Exception as error:
            return fault_of(error)
        return None

    if not (wanted := fault(data)):
        sys.exit("this input raises nothing")
    for pattern in PIECES:
        pieces = re.findall(pattern, data)
        step = len(pieces)
        while step := step // 2:
            for at in reversed(range(0, len(pieces), step)):
                if fault(b"".join(fewer := pieces[:at] + pieces[at + step :])) == wanted:
                    pieces = fewer
        data = b"".join(pieces)
    return data


if __name__ == "__main__":
    name, source, destination = sys.argv[1:]
    Path(destination).write_bytes(shrunk(TARGETS[name], Path(source).read_bytes()))
