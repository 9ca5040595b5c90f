"""Runs one target under atheris: `python -m fuzz.engine TARGET FINDINGS [libFuzzer's arguments]`.

An exception does not end the run. The smallest input for each kind is kept, beside its traceback.
"""

import os
import pkgutil
import sys
import traceback
from importlib import import_module
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["loaderd"], enable_loader_override=False):
    import loaderd.formats
    from fuzz.mutations import mutated
    from fuzz.seeds import words
    from fuzz.shrink import fault_of
    from fuzz.targets import TARGETS

    for module in pkgutil.walk_packages(loaderd.formats.__path__, "loaderd.formats."):
        import_module(module.name)


def main(name, findings, *arguments):
    del os.environ["LD_PRELOAD"]  # The sanitizer's symbolizer is no Python, and could not start with it.
    target, vocabulary = TARGETS[name], words(name)

    def run(data):
        try:
            target(data)
        except Exception as error:
            kept = Path(findings, fault_of(error))
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)
                Path(f"{kept}.txt").write_text(traceback.format_exc(), errors="backslashreplace")

    def mutate(data, max_size, seed):
        def mutate_bytes(piece):
            return atheris.Mutate(piece, max(len(piece) + 64, 1))

        return mutated(data, Random(seed), vocabulary, mutate_bytes)[:max_size]

    atheris.Setup([sys.argv[0], *arguments], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
