"""What can be told of the image without building it. .ci/install runs its steps."""

import json
import os
import re
import subprocess

import pytest

from tests.operations.world import require
from tests.support import REPOSITORY


def test_the_image_is_not_root_and_owns_a_volume_for_each_path_that_it_uses():
    _, last = (REPOSITORY / "Dockerfile").read_text().replace("\\\n", " ").split("\nFROM ")[1:]
    steps = dict(line.split(maxsplit=1) for line in last.splitlines()[1:])
    env = dict(pair.split("=") for pair in steps["ENV"].split())
    used = {env["LOADERD_ROOTS"], os.path.dirname(env["LOADERD_SOCKET"]), env["LOADERD_CACHE_DIR"]}
    user = re.search(r"useradd --uid ([1-9]\d*) ", steps["RUN"])[1]
    assert steps["USER"] == f"{user}:{user}"
    assert set(json.loads(steps["VOLUME"])) == used
    assert set(steps["RUN"].partition("install -d -o loaderd -g loaderd")[2].split()) == used


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_each_boot_makes_the_sockets_folder_for_the_images_user(tmp_path):
    require("systemd-tmpfiles", "--version")
    rule = REPOSITORY / "systemd/loaderd-docker.conf"
    subprocess.run(["systemd-tmpfiles", "--create", f"--root={tmp_path}", rule], check=True)
    image = (REPOSITORY / "Dockerfile").read_text()
    folder = (tmp_path / re.search(r"LOADERD_SOCKET=/(\S+)", image)[1]).parent.stat()
    assert f"\nUSER {folder.st_uid}:{folder.st_gid}\n" in image
