import pytest

from tests.msts.installation import VALE, Installation


@pytest.fixture
def vale(tmp_path):
    installation = Installation(tmp_path / "game", tmp_path / "cache")
    installation.write(VALE)
    return installation
