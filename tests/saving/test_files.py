import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import conjugate as cj
from conjugate_families import BetaBernoulli

OLD, NEW = BetaBernoulli(alpha=1, beta=2), BetaBernoulli(alpha=3, beta=4)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and file modes")

# Forking is only safe in a process with no threads, so this runs in one of its own.
KILL_100_SAVERS = """
import os, random, signal, sys, time
import numpy as np
import conjugate as cj
from conjugate_families import BetaBernoulli

path, seen = sys.argv[1], set()
states = [BetaBernoulli(alpha=np.full(size, 0.5), beta=1) for size in (500, 1000)]
cj.save(states[0], path)
random.seed(0)
for _ in range(100):
    ready, signal_ready = os.pipe()
    if not (saver := os.fork()):
        for turn in range(1, 10_000):
            cj.save(states[turn % 2], path)
            os.write(signal_ready, b".")
        os._exit(0)
    os.read(ready, random.randint(1, 2))
    time.sleep(random.uniform(0, 0.01))
    os.kill(saver, signal.SIGKILL)
    assert os.waitpid(saver, 0)[1] == signal.SIGKILL
    os.close(ready), os.close(signal_ready)
    seen.add(states.index(cj.load(path)))
print(sorted(seen))
"""


@pytest.fixture
def path(tmp_path):
    cj.save(OLD, tmp_path / "belief.json")
    return tmp_path / "belief.json"


@posix_only
def test_a_saver_killed_100_times_leaves_the_old_state_or_the_new(path):
    command = [sys.executable, "-c", KILL_100_SAVERS, path]
    assert subprocess.check_output(command, text=True, timeout=300).strip() == "[0, 1]"


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_loses_nothing_and_leaves_nothing(path, monkeypatch, step, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(failure)):
        cj.save(NEW, path)
    assert cj.load(path) == OLD
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_the_text_is_on_disk_before_the_renaming_and_the_folder_after(path, monkeypatch):
    flushes = []

    def record(descriptor):
        flushes.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), cj.load(path)))

    monkeypatch.setattr(os, "fsync", record)
    cj.save(NEW, path)
    assert flushes == [(False, OLD), (True, NEW)]


@posix_only
def test_permissions_and_links_are_kept(path):
    (plain := path.with_name("plain")).touch()
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    (link := path.with_name("link")).symlink_to(path)
    cj.save(NEW, str(link))
    assert link.is_symlink()
    assert (cj.load(path), stat.S_IMODE(path.stat().st_mode)) == (NEW, 0o640)


def test_mistakes_name_the_path(path):
    with pytest.raises(FileNotFoundError, match=r"absent.belief\.json'"):
        cj.save(NEW, path.parent / "absent" / "belief.json")
    with pytest.raises(cj.InvalidDataError, match="not a regular file"):
        cj.save(NEW, path.parent)
    with pytest.raises(cj.UnsupportedError, match="cannot be saved"):
        cj.save(path, NEW)
    with pytest.raises(cj.InvalidDataError, match="name of a file"):
        cj.load(None)
    with pytest.raises(cj.InvalidFileError, match="holds a BetaBernoulli, not a Sequential"):
        cj.SequentialUpdater.load(path)
    path.write_text("")
    with pytest.raises(cj.InvalidFileError, match=r"belief\.json: the document is truncated"):
        cj.load(path)


@posix_only
def test_a_read_only_file_is_kept_even_from_root(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*belief\.json"):
        cj.save(NEW, path)
    assert (cj.load(path), list(path.parent.iterdir())) == (OLD, [path])


def test_one_member_that_cannot_be_saved_leaves_the_file_as_it_was(path):
    with pytest.raises(cj.UnsupportedError, match=r"value\['b'\]\[1\] is 7"):
        cj.save({"a": NEW, "b": [NEW, 7]}, path)
    assert cj.load(path) == OLD


def test_every_kind_opens_in_a_process_that_has_imported_nothing_else():
    folder = Path(__file__).with_name("version_1")
    names = ["stream", "groups", "detector", "mixture", "hurdle"]
    program = (
        "import sys, conjugate as c; print(*[type(c.load(it)).__name__ for it in sys.argv[1:]])"
    )
    command = [sys.executable, "-c", program, *[folder / f"{name}.json" for name in names]]
    found = subprocess.check_output(command, text=True)
    assert found.strip() == "SequentialUpdater Groups ChangepointDetector Mixture Hurdle"
