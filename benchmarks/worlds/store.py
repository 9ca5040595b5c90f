"""Writes worlds to disk, and keeps them from run to run."""

import hashlib
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.worlds.shapes import SHAPES


def write_world(folder: Path, shape: str, scale: float, seed: int = 1) -> None:
    scenery = SHAPES[shape](folder / "scenery", scale, seed)
    scenery.generate()
    (folder / "expected.json").write_text(json.dumps(scenery.key.expected(), indent=2) + "\n")


def generated(work: Path, shape: str, scale: float) -> Path:
    """Return a world's folder. One is reused only if it is whole and this very generator wrote it."""
    generator = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = work / f"{shape}-{scale:g}-{hashlib.sha256(generator).hexdigest()[:8]}"
    if not folder.is_dir():
        work.mkdir(parents=True, exist_ok=True)
        # Another process writes it, so that the measuring one has the same heap in every run.
        with tempfile.TemporaryDirectory(dir=work) as drafts, ProcessPoolExecutor(1) as writer:
            draft = Path(drafts, "world")
            writer.submit(write_world, draft, shape, scale).result()
            draft.rename(folder)
    return folder
