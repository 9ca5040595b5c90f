import asyncio
import re
import signal
import tomllib

import msgspec
import pytest

from loaderd.daemon.config import Config, ConfigError, read_config
from tests.operations.world import NAMES, command, mode_of
from tests.support import REPOSITORY, Refused, cell, eventually, run, serving, write


def reload(daemon, outcome="reloaded the config"):
    before = len(daemon.log(outcome))
    daemon.process.send_signal(signal.SIGHUP)
    return eventually(lambda: daemon.log(outcome)[before:], outcome)[0]


def test_the_example_lists_every_setting_with_its_default():
    text = (REPOSITORY / "config/loaderd.toml").read_text()
    assert tomllib.loads(text) == {}
    listed = tomllib.loads(re.sub(r"(?m)^#(?=\w)", "", text))
    example = msgspec.convert(listed, Config)
    assert list(listed) == list(Config.__struct_fields__)
    for key, default in msgspec.structs.asdict(Config()).items():
        if default is None:
            assert f"For example:\n#{key} = " in text
        else:
            assert getattr(example, key) == default, key


def test_flags_beat_the_environment_which_beats_the_file(world, tmp_path):
    file = write(tmp_path, {"c.toml": 'roots = ["game"]\nworkers = 3\nwatch = "poll"\nmemory_cap_mib = 5\n'})
    env = {"LOADERD_WORKERS": "2", "LOADERD_WATCH": "off"}
    with serving("--config", file, "--workers", 1, env=env) as daemon:
        status = daemon.status()
    assert (status["workers"], status["watching"]["mode"], status["cache"]["cap"]) == (1, "off", 5 << 20)
    assert status["roots"] == [str(world.root)]


def test_a_file_from_windows_and_a_list_from_the_environment_are_read(world, tmp_path, monkeypatch):
    file = write(
        tmp_path, {"c.toml": "\ufeffroots = ['gone']\r\n\r\nsocket_group = 0\r\ncache_dir = 'twins'"}
    )
    monkeypatch.setenv("LOADERD_ROOTS", f"{world.root}:{tmp_path}:")
    roots = str(world.root), str(tmp_path)
    expected = Config(roots=roots, socket_group=0, cache_dir=str(tmp_path / "twins"))
    assert asyncio.run(read_config(file, {})) == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("wrokers = 2", "no setting 'wrokers'; did you mean 'workers'"),
        ("[daemon]", "no setting 'daemon'"),
        ("workers = 0", "workers cannot be '0'"),
        ("workers = 'two'", "workers cannot be 'two'"),
        ("watch = 'on'", "watch cannot be 'on': expected one of events, poll, off"),
        ("watch = poll", "'watch = poll' is not TOML"),
        ("client_timeout = nan", "client_timeout cannot be 'nan'"),
        ("memory_cap_mib = 99999999999999999", "memory_cap_mib cannot be"),
        ("socket_mode = 660", "socket_mode cannot be '660': expected three octal digits in quotes"),
        ("socket_mode = 0660", "'socket_mode = 0660' is not TOML"),
        ("socket_group = 'no such group'", "socket_group: there is no group 'no such group'"),
        ("socket_group = 99999999999", "socket_group: there is no group"),
        ("roots = '/'", "roots cannot be '/'"),
        ("roots = ['nowhere']", "nowhere is no folder"),
    ],
)
def test_a_mistake_names_itself_and_its_line(tmp_path, line, words):
    file = write(tmp_path, {"c.toml": f"# workers = 1\n\n{line}\nlog_level = 'info'\n"})
    with pytest.raises(ConfigError, match=re.escape(f"{file}:3: ")) as caught:
        asyncio.run(read_config(file, {}))
    assert words in str(caught.value)


def test_a_daemon_with_wrong_settings_exits_with_2(world, tmp_path):
    for arguments, env, words in (
        ([world.root], {"LOADERD_MAX_CLIENTS": "many"}, "LOADERD_MAX_CLIENTS: max_clients cannot be 'many'"),
        ([world.root, "--config", tmp_path / "absent.toml"], {}, "absent.toml: No such file"),
        ([], {}, "no folder to serve"),
    ):
        done = command("serve", *arguments, env=env)
        assert done.returncode == 2
        assert words in done.stderr


def test_sighup_reloads_and_a_bad_config_leaves_the_old_one(world, tmp_path):
    other = write(tmp_path, {"other/scenery/b.scn": cell("other")})
    file = write(tmp_path, {"c.toml": "roots = ['game']\nworkers = 1\n"})
    with serving("--config", file) as daemon, daemon.connect() as client:
        assert client.load(world.entry).names() == NAMES

        file.write_text("roots = ['other']\nworkers = 2\nsocket_mode = '0660'\n")
        reload(daemon)
        assert (len(daemon.workers()), mode_of(daemon.address)) == (2, 0o660)
        with pytest.raises(Refused, match="outside_root"):
            client.load(world.entry)

        for bad in ("roots = ['game']\nworkers = -1\n", "workers = 1\nroots = ['gone']\n", "\nroots = [}\n"):
            file.write_text(bad)
            assert f"{file}:2: " in reload(daemon, "the old config stays in force")["cause"]
            assert client.ask("status")["workers"] == 2
            assert client.load(other).names() == ["other"]

        file.write_text("roots = ['game']\nworkers = 1\n")
        reload(daemon)
        eventually(lambda: len(daemon.workers()) == 1, "a worker to be let go")
        assert mode_of(daemon.address) == 0o600
        world.assert_unharmed(daemon)


def test_sighup_does_not_need_the_folder_that_the_daemon_started_in(world, tmp_path):
    (start := tmp_path / "start").mkdir()
    with serving(world.root, "--workers", 1, cwd=start) as daemon:
        start.rmdir()
        reload(daemon)
        assert daemon.load(world.entry).names() == NAMES


def test_commands_find_the_socket_and_cache_folder_in_the_file(world, tmp_path, monkeypatch):
    with serving(world.root, "--no-watch", "--workers", 1) as daemon:
        file = write(tmp_path, {"c.toml": f"socket = '{daemon.address}'\ncache_dir = 'twins'\n"})
        monkeypatch.setenv("LOADERD_CONFIG", str(file))
        assert f"process {daemon.process.pid}" in run("status").stdout
    run("bake", world.root)
    assert (world.twins(), len(list(tmp_path.glob("twins/**/*.*b")))) == ([], 3)
