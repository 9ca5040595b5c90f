import pytest

from tests.msts.installation import VALE, Installation


@pytest.fixture
def scenery(tmp_path, monkeypatch):
    """The working folder."""
    folder = tmp_path / "game/scenery"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def vale(tmp_path):
    installation = Installation(tmp_path / "rails", tmp_path / "cache")
    installation.write(VALE)
    return installation
