import random

import pytest

from loaderd.scene.pages import read_rest

SIZE = 9 << 20


@pytest.mark.parametrize("expected", [0, SIZE - 100, SIZE - 1, SIZE, SIZE + 100])
def test_a_large_file_is_read_whole_even_if_its_size_has_changed(tmp_path, expected):
    (path := tmp_path / "large").write_bytes(data := random.Random(1).randbytes(SIZE))
    with path.open("rb", buffering=0) as file:
        assert file.read(1) + read_rest(file, expected) == data
