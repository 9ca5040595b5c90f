import random

import pytest

from loaderd.scene.pages import read_at

SIZE = 9 << 20


@pytest.mark.parametrize("expected", [0, SIZE - 100, SIZE - 1, SIZE, SIZE + 100])
def test_a_large_file_is_read_up_to_its_end_at_most(tmp_path, expected):
    (path := tmp_path / "large").write_bytes(data := random.Random(1).randbytes(SIZE))
    with path.open("rb", buffering=0) as file:
        assert read_at(file, 1, expected) == data[1:][:expected]
