"""docs/truckfiles.md says what the code does."""

import re
import shlex
import shutil

from tests.support import REPOSITORY
from tests.truck.helpers import EXAMPLE, loaderd

PAGE = (REPOSITORY / "docs/truckfiles.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_python_examples_run(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python")), {})
    assert ";grp:mast" in (tmp_path / EXAMPLE.name).read_text()


def test_the_commands_run(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE.parent, tmp_path / "examples/trucks")
    monkeypatch.chdir(tmp_path)
    (commands,) = blocks("sh")
    for command in commands.splitlines():
        assert loaderd(*shlex.split(command)[1:]).returncode == 0, command
