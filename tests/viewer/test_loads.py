"""What the page needs of the daemon: the checks, a lone model, and a preset's source."""

from tests.support import EXAMPLE, model, save, serving, write

HEAD = "node -1 0 none track normal 100 1.435 0.15 25 20 0 flat novis\n"


def track(west, east, options=""):
    return f"{HEAD}{west} 0 0 0  0 0 0  0 0 0\n{east} 0 0 0  0\n{options} endtrack\n"


def found(scene):
    return sorted((each["line"], each["code"], each["position"]) for each in scene.diagnostics)


def test_a_load_with_checks_has_only_diagnostics_and_follows_them(tmp_path):
    entry = write(tmp_path, {"scenery/line.scn": track(0, 100) + track(100.3, 200) + model()})
    with serving(tmp_path) as daemon, daemon.connect() as wire:
        assert daemon.load(entry).diagnostics == []
        scene = wire.load(entry, passes=["checks"], follow=True)
        assert found(scene) == [(5, "near-miss", [100.3, 0.18, 0])]

        save(entry, track(0, 100) + track(100, 200) + model(x="1,5"))
        wire.advance(scene)
        assert [code for _, code, _ in found(scene)] == ["bad-number"]
        assert (scene.records, scene.chunks) == ({}, {})


def test_with_checks_a_mistake_within_a_track_is_at_that_track_and_one_after_it_is_not(tmp_path):
    text = track(0, "1,00") + "bogus\n" + track(500, 600, "velocty 70") + "origin 1,5 0 0 endorigin\n"
    entry = write(tmp_path, {"scenery/line.scn": text})
    with serving(tmp_path) as daemon:
        assert found(daemon.load(entry, passes=["checks"])) == [
            (3, "bad-number", [0, 0.18, 0]),
            (5, "unknown-word", None),
            (6, "unknown-option", [500, 0.18, 0]),
            (10, "bad-number", None),
        ]


def test_a_models_file_is_a_scene_of_one_model(tmp_path):
    file = write(tmp_path, {"models/oak.t3d": (EXAMPLE.parents[1] / "models/trees/oak.t3d").read_bytes()})
    with serving(tmp_path) as daemon:
        scene = daemon.load(file)
    [(head, _)] = scene.chunks.values()
    assert (scene.records, head["count"], head["meshes"]) == ({}, 1, [str(file)])
