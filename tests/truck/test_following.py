"""A followed truck, against a real daemon."""

import shutil

import pytest

from loaderd.truck import Truck, rows
from tests.support import Refused, save, serving
from tests.truck.helpers import EXAMPLE, FRAME


def test_each_save_reaches_a_follower_as_the_difference(tmp_path):
    path = tmp_path / "pickup.car"
    shutil.copy(EXAMPLE, path)
    options = {"module": "loaded"}
    with serving(tmp_path) as daemon, daemon.connect() as wire:
        scene = wire.load(path, follow=True, options=options)
        assert (scene.rows("flares"), scene.rows("triangles")) == (4, 36)
        assert path.with_suffix(".carb").is_file()
        before = dict(scene.records)

        truck = Truck.load(path)
        corner = truck.rows(rows.Node, group="bed")[0]
        corner.position = (2.4, 0.9, -1)
        truck.save()
        wire.advance(scene)
        assert scene == daemon.load(path, options=options)
        moved, *beams = (record for id, record in scene.records.items() if id not in before)
        assert (moved["index"], moved["position"]) == (corner.number, [2.4, 0.9, -1])
        assert len(beams) == sum(isinstance(user, rows.Beam) for user in truck.users(corner))
        request = scene.frames[-1][0]["id"]
        assert wire.ask("locate", load=request, generation=1, record=moved["id"])["line"] == corner.line

        save(path, FRAME + "wheels\n1, 0, 99999, 0, 1, 9999, 0, 0, 2, 80, 5000, 50, a b\n")
        assert "500 rays" in wire.advance(scene).diagnostics[0]["message"]
        with pytest.raises(Refused, match="limit"):
            daemon.load(path)

        truck.save(overwrite=True)
        assert wire.advance(scene) == daemon.load(path, options=options)
        assert scene.diagnostics == []
