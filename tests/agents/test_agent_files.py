import contextlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from crib_agents import load, storage
from crib_agents.agent_files import read_agent, save_agent
from crib_agents.storage import Contents, drafted, migrated, read_arrays, write_arrays
from crib_env import BadFile, CribError, GameBatch
from playing import DATA, random_game

AGENT = DATA / "ppo-v1" / "agent.safetensors"
COPY = Path("copy.safetensors")


@pytest.mark.parametrize("method", ["selfplay", "ppo"])
def test_version_1_agents_still_play_the_same_moves_and_again_once_saved(method):
    pinned = json.loads((DATA / "moves-v1.json").read_text())
    seen = GameBatch.of([position for position, _ in random_game(0).replay()]).observe()
    agent = load(DATA / f"{method}-v1")
    assert np.mean(agent.act(seen) == pinned[method]) > 0.96  # processors break ties differently
    save_agent(COPY, agent, {})
    assert read_arrays(COPY, "agent").header["version"] == storage.VERSIONS["agent"]
    np.testing.assert_equal(load(COPY).act(seen), agent.act(seen))


@pytest.mark.parametrize(("version", "steps"), [(1, "ac"), (2, "c"), (3, "c"), (4, "")])
def test_migrations_run_in_order_from_the_files_version(monkeypatch, version, steps):
    def adding(letter):
        return lambda old: Contents(old.header | {"steps": old.header["steps"] + letter}, {})

    monkeypatch.setitem(storage.VERSIONS, "table", 4)
    write_arrays(COPY, "table", {"version": version, "steps": ""}, {})
    header, _ = migrated(read_arrays(COPY, "table"), {3: adding("c"), 1: adding("a")})
    assert (header["version"], header["steps"]) == (4, steps)


@given(st.data())
def test_any_damage_is_noticed(data):
    content = bytearray(AGENT.read_bytes())
    place = data.draw(st.integers(0, 1000) | st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    COPY.write_bytes(content)
    with contextlib.suppress(BadFile):  # a change to the header's padding is harmless
        np.testing.assert_equal(read_arrays(COPY, "agent"), read_arrays(AGENT, "agent"))


@pytest.mark.parametrize(
    ("header", "weights", "cause"),
    [
        ({"version": 99}, {}, "Upgrade"),
        ({"version": 1.0}, {}, "Upgrade"),
        ({"kind": "x"}, {}, "does not describe"),
        ({"rules": {"name": "casual"}}, {}, "no rule set"),
        ({}, {"policy.0.weight": np.zeros((3, 4), "f")}, "do not fit"),
    ],
)
def test_a_whole_but_wrong_file_is_refused(header, weights, cause):
    old_header, old_weights = read_arrays(AGENT, "agent")
    write_arrays(COPY, "agent", old_header | header, old_weights | weights)
    with pytest.raises(BadFile, match=cause):
        load(COPY)


def test_foreign_and_huge_files_are_refused():
    safetensors.numpy.save_file({"x": np.zeros(3)}, COPY)
    with pytest.raises(BadFile, match="not from crib-env"):
        load(COPY)
    with pytest.raises(BadFile, match="it is a crib-env checkpoint"):
        load(AGENT.with_name("checkpoint.safetensors"))
    with COPY.open("wb") as file:
        file.truncate(storage.MAX_FILE_BYTES + 1)
    with pytest.raises(BadFile, match="limit"):
        load(COPY)


def test_a_file_that_would_be_refused_is_never_written(monkeypatch):
    shutil.copy(AGENT, COPY)
    diverged = read_agent(AGENT)
    diverged.weights["policy.0.bias"][0] = np.nan
    with pytest.raises(CribError, match="finite"):
        save_agent(COPY, diverged, {})
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 1000)
    for header, size in ({}, 1001), ({"notes": "x" * 1000}, 1):
        with pytest.raises(BadFile, match="limit"):
            write_arrays(COPY, "checkpoint", header, {"x": np.zeros(size, np.int8)})
    assert COPY.read_bytes() == AGENT.read_bytes()
    assert list(Path().iterdir()) == [COPY]


def test_headers_with_numbers_for_keys_and_odd_arrays_read_back():
    arrays = {"none": np.zeros((0, 3)), "one": np.float32(2), "turned": np.eye(2, 3).T}
    write_arrays(COPY, "checkpoint", {"by_step": {2: "a", 10: "b"}}, arrays)
    header, read = read_arrays(COPY, "checkpoint")
    assert header["by_step"] == {"2": "a", "10": "b"}
    np.testing.assert_equal(read, arrays)


@pytest.mark.heavy
def test_a_checkpoint_of_over_a_gigabyte_reads_back():
    write_arrays(COPY, "checkpoint", {}, {"x": np.ones(1084 << 20, np.int8)})
    assert read_arrays(COPY, "checkpoint").arrays["x"].all()
    COPY.unlink()


def test_a_file_replaced_while_it_is_read_is_not_mixed(monkeypatch):
    def replace_after(file, read_header=storage._read_header):
        header = read_header(file)
        write_arrays(COPY, "table", {"which": 2}, {"x": np.array(2)})
        return header

    write_arrays(COPY, "table", {"which": 1}, {"x": np.array(1)})
    monkeypatch.setattr(storage, "_read_header", replace_after)
    header, arrays = read_arrays(COPY, "table")
    assert header["which"] == arrays["x"] == 1


def test_two_writers_do_not_share_a_draft():
    with drafted(COPY) as slow:
        slow.write_text("slow")
        storage.write_atomically(COPY, b"quick")
        assert COPY.read_text() == "quick"
    assert COPY.read_text() == "slow"


def test_writing_keeps_a_link_and_its_files_permissions():
    COPY.touch(0o640)
    (link := Path("link")).symlink_to(COPY)
    write_arrays(link, "table", {}, {"x": np.array(1)})
    assert link.is_symlink()
    assert COPY.stat().st_mode & 0o777 == 0o640
    assert read_arrays(COPY, "table").arrays["x"] == 1
