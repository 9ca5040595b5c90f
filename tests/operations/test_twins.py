import os
import random
import shutil
import struct
import time

import pytest
from xxhash import xxh3_64_intdigest

from loaderd.twins.container import HEADER
from loaderd.twins.sources import SETTLING_NANOSECONDS
from tests.msts import installation
from tests.operations.world import AS_PLAIN_USER, NAMES, bake, command, mode_of
from tests.support import REPOSITORY, cell, dump, eventually, run, serving, write

TWINS = ["line.scnb", "signal.incb", "yard.scmb"]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def with_valid_checksum(twin, payload):
    return twin[: HEADER.size - 8] + struct.pack("<Q", xxh3_64_intdigest(payload)) + payload


def names(entry, *flags):
    return sorted(each["name"] for each in dump(entry, *flags) if each["kind"] == "memcell")


def test_bake_compiles_what_is_missing_or_stale_and_nothing_else(world):
    assert bake(world.root) == (3, 0, 0)
    assert (world.twins(), world.cached()) == (TWINS, [])
    assert bake(world.root) == (0, 3, 0)
    world.write({"yard.scm": cell("depot")})
    (world.scenery / "signal.incb").unlink()
    assert bake(world.entry) == (0, 1, 0)
    assert bake(world.root, world.scenery) == (2, 1, 0)
    world.assert_unharmed()


def test_a_damaged_twin_is_rebuilt_and_the_log_says_why(world):
    bake(world.root)
    twin = world.scenery / "yard.scmb"
    good = twin.read_bytes()
    damages = [
        (b"", "cut off"),
        (good[: HEADER.size - 1], "cut off"),
        (good[:-1], "damaged"),
        (good + b"\0", "damaged"),
        (flipped(good, len(good) - 5), "damaged"),
        (b"EU07" + good[4:], "another program"),
        (flipped(good, 7), "another format version"),
        (flipped(good, 12), "another format version"),
        ((world.scenery / "signal.incb").read_bytes(), "source changed"),
        (with_valid_checksum(good, b""), "damaged"),
        (with_valid_checksum(good, good[HEADER.size : -3]), "damaged"),
        (with_valid_checksum(good, b"\xff" * 200), "damaged"),
    ]
    with serving(world.root, "--no-watch", "--workers", 1, env={"LOADERD_MEMORY_CAP_MIB": "0"}) as daemon:
        for number, (damaged, reason) in enumerate(damages):
            # A copy has a path of its own, so the daemon cannot answer from its memory.
            scenery = shutil.copytree(world.scenery, world.root / f"copy{number}/scenery")
            (scenery / twin.name).write_bytes(damaged)
            assert daemon.load(scenery / "line.scn").names() == NAMES
            assert (scenery / twin.name).read_bytes() == good
            entries = eventually(lambda number=number: daemon.log("compiled")[number:])
            assert reason in entries[0]["reason"]
        world.assert_unharmed(daemon)


def test_no_flipped_bit_and_no_cut_goes_unnoticed(world):
    bake(source := world.scenery / "signal.inc")
    twin = world.scenery / "signal.incb"
    good = twin.read_bytes()
    for at in range(len(good)):
        for damaged in (good[:at], flipped(good, at)):
            twin.write_bytes(damaged)
            assert (bake(source, "--workers", 1), twin.read_bytes()) == ((1, 0, 0), good), at


def test_swapped_twins_are_rebuilt(world):
    world.write({"yard.scm": cell("aaaa"), "signal.inc": cell("bbbb")})
    bake(world.root)
    yard, signal = world.scenery / "yard.scmb", world.scenery / "signal.incb"
    yard.rename(spare := world.root / "spare")
    signal.rename(yard)
    spare.rename(signal)
    assert names(world.entry) == ["aaaa", "bbbb", "first"]
    assert bake(world.root) == (0, 3, 0)


def test_noise_under_a_valid_checksum_is_rebuilt_for_a_truck_too(world):
    truck = write(world.root, {"a.truck": (REPOSITORY / "examples/trucks/pickup.truck").read_bytes()})
    expected, twin = dump(truck), world.root / "a.truckb"
    good = twin.read_bytes()
    twin.write_bytes(with_valid_checksum(good, random.Random(1).randbytes(500)))
    assert (dump(truck), twin.read_bytes()) == (expected, good)


@pytest.mark.parametrize("name", [installation.TDB, installation.SECTIONS])
def test_noise_under_a_valid_checksum_is_rebuilt_for_a_route_too(world, name):
    write(world.root, {name: installation.HEADER + text for name, text in installation.VALE.items()})
    expected, twin = dump(world.root / installation.ACT), world.root / f"{name}b"
    good = twin.read_bytes()
    twin.write_bytes(with_valid_checksum(good, random.Random(1).randbytes(500)))
    assert (dump(world.root / installation.ACT), twin.read_bytes()) == (expected, good)


def test_the_same_source_gives_the_same_bytes(world, tmp_path):
    world.write({"a.truck": (REPOSITORY / "examples/trucks/pickup.truck").read_bytes()})
    copy = shutil.copytree(world.scenery, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    command("bake", world.root, env={"PYTHONHASHSEED": "1"})
    command("bake", copy, "--workers", 1, env={"PYTHONHASHSEED": "2", "LC_ALL": "C"})
    for name in [*TWINS, "a.truckb"]:
        assert (copy / name).read_bytes() == (world.scenery / name).read_bytes()


def test_a_touched_or_copied_folder_needs_no_bake_and_a_file_restored_with_its_old_time_does(world, tmp_path):
    yard = world.write({"yard.scm": cell("new1")})
    time.sleep(SETTLING_NANOSECONDS / 1e9 + 0.05)  # Only then is the quick check by stat data used.
    with serving(world.root, "--no-watch", "--workers", 1) as daemon:
        assert "new1" in daemon.load(world.entry).names()
        assert bake(shutil.copytree(world.root, tmp_path / "copy")) == (0, 3, 0)
        world.entry.touch()
        assert bake(world.root) == (0, 3, 0)

        before = yard.stat()
        world.write({"yard.scm": cell("old1")})
        os.utime(yard, ns=(before.st_atime_ns, before.st_mtime_ns))
        time.sleep(SETTLING_NANOSECONDS / 1e9 + 0.05)
        assert bake(world.root) == (1, 2, 0)
        assert "old1" in daemon.load(world.entry).names()


def test_with_a_cache_folder_nothing_is_written_beside_the_sources(world, tmp_path):
    other = write(tmp_path, {"other/line.scn": cell("other")})
    assert bake(world.root, other, "--cache-dir", world.cache) == (4, 0, 0)
    assert (world.twins(), world.cached()) == ([], ["line.scnb", *TWINS])
    assert mode_of(world.cache) == 0o700
    with serving(world.root, "--cache-dir", world.cache, "--workers", 1) as daemon:
        assert daemon.load(world.entry).names() == NAMES
        daemon.wait_until_idle()
        assert daemon.status()["compiled"] == 0
    assert names(other, "--cache-dir", world.cache) == ["other"]


def test_a_read_only_folder_has_its_twins_in_the_cache_folder(world):
    bake(world.root)
    world.write({"yard.scm": cell("depot"), "new.scm": "\n"})
    world.scenery.chmod(0o555)
    assert command("bake", world.root, before=AS_PLAIN_USER).stdout == "2 compiled, 2 fresh, 0 failed\n"
    assert command("bake", world.root, before=AS_PLAIN_USER).stdout == "0 compiled, 4 fresh, 0 failed\n"
    assert (world.twins(), world.cached()) == (TWINS, ["new.scmb", "yard.scmb"])
    world.assert_unharmed()

    world.scenery.chmod(0o755)
    world.write({"yard.scm": cell("shed")})
    assert (bake(world.root), world.cached()) == ((1, 3, 0), ["new.scmb"])


def test_scratch_files_other_extensions_and_terrain_get_no_twin_beside_them(world):
    includes = "include $edit.scm end include gra end include a.txt end\n"
    files = {
        "$edit.scm": cell("a"),
        "gra": cell("b"),
        "grab": "mine",
        "a.txt": cell("c"),
        "line.sbt": b"\0EU07",
    }
    world.write({**files, "line.scn": includes})
    terrain = (world.scenery / "line.sbt").stat()
    assert bake(world.root) == (3, 0, 0)
    assert names(world.entry) == ["a", "b", "c"]
    assert set(os.listdir(world.scenery)) == {*world.sources, *TWINS}
    assert world.cached() == ["a.txt.EU07-4.twin", "gra.EU07-4.twin"]
    run("clean", world.root)
    assert (set(os.listdir(world.scenery)), world.cached()) == (set(world.sources), [])
    after = (world.scenery / "line.sbt").stat()
    assert (after.st_atime_ns, after.st_ctime_ns) == (terrain.st_atime_ns, terrain.st_ctime_ns)
    world.assert_unharmed()


def test_clean_removes_only_what_loaderd_wrote_and_only_where_it_was_asked(world):
    beside = write(world.root, {"sceneryb/a.scn": "\n"})
    bake(world.root)
    world.write({"job": "LOADERD_WORKERS=2\n", "games.scnb": b"EU07 the game's own", ".loaderd-notes": ""})
    write(world.scenery, {".loaderd-99999999-ab.tmp": ""})
    assert run("clean", world.entry).stdout == "removed 1 file\n"
    assert len(run("clean", "--dry-run", world.scenery).stdout.splitlines()) == 3
    assert run("clean", world.scenery).stdout == "removed 3 files\n"
    assert set(os.listdir(world.scenery)) == set(world.sources)
    assert beside.with_suffix(".scnb").exists()


def test_clean_carries_on_past_what_it_cannot_remove(world):
    locked = write(world.root, {"locked/a.scn": "\n"}).parent
    bake(world.root)
    locked.chmod(0o555)
    done = command("clean", world.root, before=AS_PLAIN_USER)
    locked.chmod(0o755)
    assert (done.returncode, done.stdout, world.twins()) == (1, "removed 3 files\n", [])
    assert "a.scnb: Permission denied" in done.stderr


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o604, 0o444, 0o777], ids=oct)
def test_a_twin_is_as_readable_as_its_source(world, mode):
    bake(world.root)
    world.entry.chmod(mode)
    bake(world.root)
    assert mode_of(world.scenery / "line.scnb") == 0o600 | mode & 0o044


def test_the_daemon_closes_a_twin_when_its_source_is_closed(world):
    twin = world.scenery / "line.scnb"
    world.entry.chmod(0o644)
    with serving(world.root, "--workers", 1) as daemon:
        daemon.wait_until_idle()
        assert mode_of(twin) == 0o644
        world.entry.chmod(0o600)
        eventually(lambda: mode_of(twin) == 0o600)


@pytest.mark.parametrize("obstacle", ["unreadable", "UTF-16", "read-only folder", "full disk"])
def test_a_twin_that_cannot_be_replaced_is_closed_with_its_source(world, obstacle):
    world.entry.chmod(0o644)
    bake(world.entry)
    world.write({"line.scn": cell("secret").encode("utf-16" if obstacle == "UTF-16" else "utf-8")})
    world.entry.chmod(0 if obstacle == "unreadable" else 0o600)
    world.scenery.chmod(0o555 if obstacle == "read-only folder" else 0o755)
    command(
        "bake", world.entry, before=["prlimit", "--fsize=60"] if obstacle == "full disk" else AS_PLAIN_USER
    )
    assert mode_of(world.scenery / "line.scnb") == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_twin_takes_its_sources_group_or_gives_its_own_nothing(world):
    twin = world.scenery / "line.scnb"
    os.chown(world.entry, 0, 4321)
    world.entry.chmod(0o640)
    command("bake", world.entry, before=AS_PLAIN_USER)
    assert (twin.stat().st_gid, mode_of(twin)) == (os.getegid(), 0o600)
    twin.unlink()
    os.chown(world.entry, 1234, 4321)
    bake(world.entry)
    assert (twin.stat().st_uid, twin.stat().st_gid, mode_of(twin)) == (1234, 4321, 0o640)


def let_one_user_read(path, kind):
    """Do what `setfacl -m u:1234:r,g::-,o::-` does."""
    owner, user, group, mask, others, nobody = 0x01, 0x02, 0x04, 0x10, 0x20, 2**32 - 1
    entries = (owner, 6, nobody), (user, 4, 1234), (group, 0, nobody), (mask, 4, nobody), (others, 0, nobody)
    try:
        packed = b"".join(struct.pack("<HHI", *entry) for entry in entries)
        os.setxattr(path, f"system.posix_acl_{kind}", struct.pack("<I", 2) + packed)
    except OSError as error:
        pytest.skip(f"no access lists here: {error}")


def test_a_twin_gains_no_readers_from_its_folders_access_list(world):
    world.entry.chmod(0o640)
    let_one_user_read(world.scenery, "default")
    bake(world.entry)
    assert "system.posix_acl_access" not in os.listxattr(world.scenery / "line.scnb")


def test_the_mask_of_a_sources_access_list_is_not_taken_for_its_groups_rights(world):
    let_one_user_read(world.entry, "access")
    assert (bake(world.entry), bake(world.entry)) == ((1, 0, 0), (0, 1, 0))
    assert mode_of(world.scenery / "line.scnb") == 0o600
