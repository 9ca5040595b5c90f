import atexit
import gc
import os
import sys


def run() -> None:
    gc.set_threshold(100_000)  # Imports and scenes are many objects with hardly any cycles.
    atexit.register(gc.freeze)  # Ending then need not search them all for garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a busy thread on every core.
    try:
        from loaderd.cli import main
        from loaderd.system.processes import use_utf8_output

        use_utf8_output()
        main(prog_name="loaderd")
    except KeyboardInterrupt:  # before click is there to say the same
        sys.exit("\nAborted!")


if __name__ == "__main__":
    run()
