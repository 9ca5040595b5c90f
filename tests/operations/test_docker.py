"""What can be told of the image without building it. .ci/install runs its steps."""

import json
import os
import re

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
