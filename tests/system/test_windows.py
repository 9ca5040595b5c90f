"""Windows' own rules."""

import ctypes
import shutil
import subprocess
import sys
import threading

import pytest

from loaderd.protocol import Decoder, frame, replies
from loaderd.system.files import open_source
from loaderd.system.paths import mirrored, slashed, unmirrored
from tests.support import PATIENCE, cell, dump, serving, write

if sys.platform != "win32":
    pytest.skip("`make test-windows` runs these", allow_module_level=True)

import _winapi

from loaderd.system.windows import api, sockets


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    root = tmp_path_factory.mktemp("Game")
    entry = write(root, {"scenery/Line.scn": cell("one")})
    with serving(root, "--workers", 1) as daemon:
        daemon.entry = entry
        yield daemon


def test_the_pipe_is_open_to_its_user_alone(daemon):
    handle, descriptor, text = sockets.open_pipe(daemon.address, 5), ctypes.c_void_p(), ctypes.c_wchar_p()
    assert api.GetSecurityInfo(handle, 1, 4, None, None, None, None, ctypes.byref(descriptor)) == 0
    _winapi.CloseHandle(handle)
    describe = ctypes.windll.advapi32.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert describe(descriptor, 1, 4, ctypes.byref(text), None)
    entries = [entry.split(";") for entry in text.value.rstrip(")").split("(")[1:]]
    assert [(entry[0], entry[-1]) for entry in entries] == [("A", api.user())]


def test_a_path_may_be_typed_in_any_case_and_with_either_slash(daemon):
    for path in str(daemon.entry).lower(), slashed(daemon.entry).upper(), "SCENERY\\line.scn":
        assert daemon.load(path).names() == ["one"]
    assert daemon.status()["cache"]["scenes"] == [slashed(daemon.entry)]


def test_the_c_clients_link_carries_frames(daemon, tmp_path):
    if not (relay := shutil.which("relay")):
        pytest.skip("`make test-windows` builds relay.c")
    hello = frame({"type": "hello", "id": 1, "protocol": 1})
    too_large = b"\xff" * 8  # It makes the daemon hang up.
    frames = write(tmp_path, {"frames": hello + frame({"type": "status", "id": 2}) + too_large})
    subprocess.run([relay, daemon.address, frames], check=True, timeout=2 * PATIENCE)
    (decoder := Decoder()).feed(frames.read_bytes())
    kinds = [type(reply) for reply in iter(decoder.next_reply, None)]
    assert kinds == [replies.Hello, replies.Status, replies.Error]


def test_a_source_that_is_being_read_can_be_written_renamed_and_deleted(tmp_path):
    source = write(tmp_path, {"a.scn": "old"})
    with open_source(source) as file:
        source.write_text("new")
        assert file.read() == b"new"
        source.rename(tmp_path / "a.bak").unlink()
        source.write_text("newer")
    assert source.read_text() == "newer"


def test_a_file_that_an_editor_holds_for_a_moment_is_waited_for(tmp_path):
    entry = write(tmp_path, {"scenery/a.scn": cell("one")})
    dump(entry)
    held = _winapi.CreateFile(str(entry), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    threading.Timer(0.1, _winapi.CloseHandle, [held]).start()
    assert "one" in [line.get("name") for line in dump(entry)]


@pytest.mark.parametrize("path", ["C:/game/a.scn", "//server/share/a.scn"])
def test_the_cache_folder_can_mirror_drives_and_shares(path):
    assert ":" not in mirrored(path)
    assert unmirrored(mirrored(path)) == path
