"""The contract, as a client that shares no code with the daemon sees it."""

import os
import signal
from math import hypot

import pytest

from tests.support import Refused, Scene, cell, model, save, serving, write

SPREAD = "".join(model(x * 1000 + 10, 20) for x in range(-20, 21))
HEAVY = "".join(
    model(x * 1000 + row / 4, 20) for x in range(200) for row in range(1500)
)  # about 8 MB of chunks


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("game")
    files = {
        "scenery/main.scn": "camera 5000 2 0 0 0 0 endcamera\ninclude yard.scm end\n" + SPREAD,
        "scenery/yard.scm": cell("first") + "include post.inc 300 end\ninclude post.inc 400 end\n",
        "scenery/post.inc": "\n" + cell("post(p1)") + model("(p1)", 7, "post.t3d"),
        "scenery/heavy.scn": HEAVY,
        "scenery/faulty.scn": "wibble\n" + model("1,5"),
        "scenery/wood.scn": "".join(f"include [ oak.inc elm.inc ] {x} end\n" for x in range(64)),
        "scenery/oak.inc": model("(p1)", mesh="oak"),
        "scenery/elm.inc": model("(p1)", mesh="elm"),
        "notes.txt": "",
    }
    write(root, files)
    return root


@pytest.fixture(scope="module")
def daemon(root):
    with serving(root, "--no-watch") as daemon:
        yield daemon


def types_of(scene):
    types = [head["type"] for head, _ in scene.frames if head["type"] not in ("progress", "diagnostics")]
    return list(dict.fromkeys(types))


def distances(scene, x):
    return [
        hypot(head["origin"][0] - x, head["origin"][2]) for head, _ in scene.frames if head["type"] == "chunk"
    ]


def test_hello_names_the_protocol_and_the_roots(daemon, root):
    with daemon.connect() as wire:
        assert (wire.hello["id"], wire.hello["protocol"], wire.hello["roots"]) == (1, 1, [str(root)])


def test_hello_must_come_first_and_in_a_known_protocol(daemon):
    with daemon.connect(hello=False) as wire:
        with pytest.raises(Refused, match="bad_request: the first request must be hello"):
            wire.ask("status")
        with pytest.raises(Refused, match="unsupported"):
            wire.ask("hello", protocol=2)
        assert wire.ask("hello", protocol=1, from_the_future=True)["type"] == "hello"


def test_infrastructure_comes_first_and_chunks_nearest_first(daemon):
    scene = daemon.load("scenery/main.scn")
    assert types_of(scene) == ["started", "infrastructure", "playable", "chunk", "complete"]
    assert next(head["start"] for head, _ in scene.frames if head["type"] == "playable") == [5000, 2, 0]
    assert {head["id"] for head, _ in scene.frames} == {2}
    assert (scene.names(), scene.rows()) == (["first", "post300", "post400"], 43)
    assert distances(scene, 5000) == sorted(distances(scene, 5000))


def test_a_position_replaces_the_start(daemon):
    scene = daemon.load("scenery/main.scn", position=[-15000, 0, 0])
    assert distances(scene, -15000) == sorted(distances(scene, -15000))


def test_each_pass_can_be_had_alone(daemon):
    whole = daemon.load("scenery/main.scn")
    assert daemon.load("scenery/main.scn", passes=["infrastructure"]) == Scene(records=whole.records)
    assert daemon.load("scenery/main.scn", passes=["visual"]) == Scene(chunks=whole.chunks)


def test_a_path_matches_in_any_case_and_with_either_slash(daemon, root):
    scene = daemon.load(root / "scenery/main.scn")
    assert daemon.load("SCENERY\\Main.SCN") == scene == daemon.load(root / "Scenery/MAIN.scn")


def test_started_gives_the_path_as_it_is_on_disk(daemon, root):
    assert daemon.load("SCENERY\\Main.SCN").frames[0][0]["path"] == str(root / "scenery/main.scn")


def test_progress_tells_of_compiles_that_a_load_waits_for_and_of_its_chunks(tmp_path):
    entry = write(tmp_path, {"scenery/main.scn": SPREAD})
    with serving(tmp_path, "--no-watch", "--workers", 1) as daemon, daemon.connect() as wire:
        (worker,) = daemon.workers()
        os.kill(worker, signal.SIGSTOP)
        wire.send("load", path=str(entry))
        first = until(wire, "progress")
        os.kill(worker, signal.SIGCONT)
        *_, last = (head for head, _ in wire.advance(Scene()).frames if head["type"] == "progress")
    stages = [(head["stage"], head["done"], head["total"]) for head in (first, last)]
    assert stages == [("compile", 0, 1), ("chunks", 0, 41)]


def test_diagnostics_of_both_passes_arrive(daemon):
    found = daemon.load("scenery/faulty.scn").diagnostics
    assert [(each["code"], each["line"], each["count"]) for each in found] == [
        ("unknown-word", 1, 1),
        ("bad-number", 2, 1),
    ]


def test_a_load_draws_anew_unless_it_names_a_seed(daemon):
    first, second = daemon.load("scenery/wood.scn"), daemon.load("scenery/wood.scn")
    assert first != second
    assert daemon.load("scenery/wood.scn", seed=first.frames[0][0]["seed"]) == first


@pytest.mark.parametrize(
    ("request_type", "fields", "code"),
    [
        ("load", {"path": "scenery/absent.scn"}, "not_found"),
        ("load", {"path": "../elsewhere.scn"}, "outside_root"),
        ("load", {"path": "notes.txt"}, "unsupported"),
        ("load", {}, "bad_request"),
        ("load", {"path": "scenery/main.scn", "seed": 2**32}, "bad_request"),
        ("load", {"path": "scenery/main.scn", "passes": ["audio"]}, "bad_request"),
        ("load", {"path": "scenery/main.scn", "position": [float("nan"), 0, 0]}, "bad_request"),
        ("cancel", {"load": 99}, "not_found"),
        ("bake", {"path": "absent"}, "not_found"),
        ("dance", {}, "unsupported"),
    ],
)
def test_an_error_has_a_code_and_leaves_the_connection_usable(daemon, request_type, fields, code):
    with daemon.connect() as wire:
        with pytest.raises(Refused) as refused:
            wire.ask(request_type, **fields)
        assert refused.value.code == code
        assert wire.ask("status")["type"] == "status"


def test_several_loads_run_at_once_on_one_connection(daemon):
    paths = "scenery/heavy.scn", "scenery/main.scn"
    with daemon.connect() as wire:
        scenes = {wire.send("load", path=path): Scene() for path in paths}
        finished = []
        while len(finished) < len(paths):
            head, body = wire.receive()
            scenes[head["id"]].take(head, body)
            finished += [head["id"]] * (head["type"] == "complete")
    assert list(scenes.values()) == [daemon.load(path) for path in paths]


def until(wire, type):
    while (head := wire.receive()[0])["type"] != type:
        pass
    return head


def test_focus_reorders_the_chunks_still_to_come(daemon):
    with daemon.connect() as wire:
        load = wire.send("load", path="scenery/heavy.scn", position=[0, 0, 0])
        assert until(wire, "chunk")["origin"] == [500, 0, 500]
        wire.send("focus", load=load, position=[200_000, 0, 0])
        order = [head["origin"][0] for head, _ in wire.advance(Scene()).frames if head["type"] == "chunk"]
    turn = order.index(199_500)
    assert len(order) == 199
    assert order == sorted(order[:turn]) + sorted(order[turn:], reverse=True)
    assert turn < 150


def test_cancel_ends_a_load(daemon):
    with daemon.connect() as wire:
        load = wire.send("load", path="scenery/heavy.scn", follow=True)
        until(wire, "playable")
        wire.send("cancel", load=load)
        assert until(wire, "cancelled")["id"] == load
        assert wire.ask("status")["followers"] == 0


def test_locate_gives_the_line_and_the_includes_that_led_there(daemon, root):
    def place(**fields):
        head = wire.ask("locate", load=2, generation=0, **fields)
        sites = [head, *head["included_from"]]
        return [(site["file"].removeprefix(f"{root}/scenery/"), site["line"]) for site in sites]

    with daemon.connect() as wire:
        scene = wire.load("scenery/main.scn")
        key = next(key for key, (head, _) in scene.chunks.items() if head["meshes"] == ["post.t3d"])
        assert place(record="memcell:post300") == [("post.inc", 2), ("yard.scm", 2), ("main.scn", 2)]
        assert place(chunk=key, index=1) == [("post.inc", 3), ("yard.scm", 3), ("main.scn", 2)]
        for absent in ({"record": "memcell:nobody"}, {"chunk": key, "index": 2}, {"chunk": "nowhere"}):
            with pytest.raises(Refused, match="not_found"):
                place(**absent)


def test_locate_answers_for_the_generation_that_the_client_holds(tmp_path):
    entry = write(tmp_path, {"scenery/main.scn": model()})
    with serving(tmp_path) as daemon, daemon.connect() as wire:
        scene = wire.load(entry, follow=True)
        (key,) = scene.chunks
        save(entry, cell("new") + model())
        wire.advance(scene)
        lines = [wire.ask("locate", load=2, generation=each, chunk=key, index=0)["line"] for each in (0, 1)]
        assert lines == [1, 2]
        save(entry, cell("new") + cell("newer") + model())
        wire.advance(scene)
        assert wire.ask("locate", load=2, chunk=key)["line"] == 3
        with pytest.raises(Refused, match="not_found: generation 0"):
            wire.ask("locate", load=2, generation=0, chunk=key)


def test_locate_remembers_the_eight_loads_before_the_latest(daemon):
    with daemon.connect() as wire:
        first, second, *_ = (wire.load("scenery/main.scn").frames[0][0]["id"] for _ in range(10))
        assert wire.ask("locate", load=second, record="memcell:first")["line"] == 1
        with pytest.raises(Refused, match="not_found: there is no load"):
            wire.ask("locate", load=first, record="memcell:first")


def test_bake_counts_what_it_did(tmp_path):
    write(
        tmp_path,
        {"scenery/a.scn": cell("a"), "scenery/b.inc": "", "scenery/c.scm": cell("c").encode("utf-16")},
    )
    with serving(tmp_path, "--no-watch") as daemon, daemon.connect() as wire:
        assert wire.ask("bake", path="scenery/a.scn")["compiled"] == 1
        baked = wire.ask("bake", path=str(tmp_path))
    assert (baked["type"], baked["compiled"], baked["fresh"], baked["failed"]) == ("baked", 1, 1, 1)
    assert baked["failures"][0]["path"].endswith("c.scm")
    assert "UTF-16" in baked["failures"][0]["cause"]


def test_bake_counts_every_failure_and_lists_a_thousand(tmp_path):
    write(tmp_path, {f"scenery/{number}.inc": b"\0" for number in range(1001)})
    with serving(tmp_path, "--no-watch") as daemon, daemon.connect() as wire:
        baked = wire.ask("bake", path="scenery")
    assert (baked["failed"], len(baked["failures"])) == (1001, 1000)


def test_without_watching_only_what_a_load_needs_is_compiled_and_only_once(tmp_path):
    files = {"scenery/a.scn": "include b.scm end", "scenery/b.scm": HEAVY, "scenery/unused.scm": cell("c")}
    write(tmp_path, files)
    with serving(tmp_path, "--no-watch") as daemon, daemon.connect() as one, daemon.connect() as other:
        for wire in (one, other):
            wire.send("load", path="scenery/a.scn")
        assert one.advance(Scene()) == other.advance(Scene())
        assert daemon.status()["compiled"] == 2
    assert sorted(path.name for path in tmp_path.rglob("*.sc?b")) == ["a.scnb", "b.scmb"]
