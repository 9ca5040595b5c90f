"""docs/truckfiles.md says what the code does."""

import re
import shlex
import shutil

from loaderd.formats.truck.reader import ERRORS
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


def test_every_diagnostic_is_listed_with_its_severity():
    source = "".join(path.read_text() for path in (REPOSITORY / "loaderd/formats/truck").rglob("*.py"))
    errors = {*ERRORS, *re.findall(r'\.error\(\s*"(truck-[a-z-]+)"', source)}
    raised = {
        code: "error" if code in errors else "warning" for code in re.findall(r'"(truck-[a-z-]+)"', source)
    }
    assert dict(re.findall(r"\| `(truck-[a-z-]+)` \| (\w+) \|", PAGE)) == raised
