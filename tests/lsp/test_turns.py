from threading import Event, Lock, Thread

from loaderd.lsp.turns import RightOfWay
from tests.support import PATIENCE


def test_one_who_gives_way_while_holding_a_lock_does_not_stop_the_server():
    way, lock, is_held = RightOfWay(), Lock(), Event()

    def in_the_background():
        with lock:
            is_held.set()
            for _ in range(1000):
                way.give()

    with way.taken():
        Thread(target=in_the_background, daemon=True).start()
        assert is_held.wait(PATIENCE) and lock.acquire(timeout=PATIENCE)
