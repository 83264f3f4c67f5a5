"""The real command, in processes of its own: hangs, crashes, Ctrl-C and pipes."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import cli, python
from support.commands import shader

pytestmark = pytest.mark.usefixtures("folder")

SAXPY = ("run", "saxpy.comp", "--size", 3, "a=2", "x=range", "y=ones")


@pytest.fixture
def endless(device):
    """Hours of work, even on a driver that cuts loops short."""
    if not device.is_software:
        pytest.skip("a stuck shader would hold up other users of the GPU")
    file = shader("buffer Y { uint y; };", "while (atomicAdd(y, 2u) != 1u) {}", "local_size_x = 64")
    return "run", file, "--groups", "65535,100", "y=0", "--out", "y=y.npy"


def fields_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except FileNotFoundError:
        return ["Z"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def stuck(arguments):
    """The command and the ID of its child, once the driver's threads are at work."""

    def is_dispatching():
        threads = Path(f"/proc/{child}/task").iterdir()
        drivers = [
            t.name for t in threads if (t / "comm").read_text().startswith(("llvmpipe", "python"))
        ]
        return any(int(fields_of(f"{child}/task/{t}")[11]) > 20 for t in drivers if t != str(child))

    if sys.platform != "linux":
        pytest.skip("this finds the child through /proc")
    command = [sys.executable, "-m", "glcompute", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as parent:
        try:
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
            child = int(wait_until(children.read_text))
            wait_until(is_dispatching)
            yield parent, child
        finally:
            parent.kill()
    wait_until(lambda: fields_of(child)[0] == "Z")
    assert not Path("y.npy").exists()


def test_a_hang_is_ended(endless):
    result = cli(*endless, "--timeout", 3, "--json")
    assert (result.returncode, json.loads(result.stdout)["ok"]) == (1, False)
    assert "Timed out after 3 s while running s.comp" in result.stderr


def test_a_crash_is_explained(endless):
    with stuck(endless) as (parent, child):
        os.kill(child, signal.SIGSEGV)
        message = parent.communicate(timeout=30)[1]
    assert parent.returncode == 1
    assert "The driver crashed (SIGSEGV) while running s.comp. --sanitize" in message


def test_ctrl_c(endless):
    with stuck(endless) as (parent, _):
        os.killpg(parent.pid, signal.SIGINT)
        message = parent.communicate(timeout=30)[1]
    assert parent.returncode == 130
    assert "Traceback" not in message


def test_the_child_does_not_outlive_a_killed_command(endless):
    with stuck(endless) as (parent, child):
        parent.kill()
    assert fields_of(child)[0] == "Z"


def test_results_and_errors_cross_the_process_boundary(folder):
    result = cli(*SAXPY, "--out", "y=y.csv", PYTHONIOENCODING="ascii")
    assert (result.returncode, (folder / "y.csv").read_text()) == (0, "1.0\n3.0\n5.0\n")
    result = cli("inspect", shader("", "oops;"), "--json")
    assert (result.returncode, json.loads(result.stdout)["diagnostics"][0]["line"]) == (1, 4)
    assert cli(*SAXPY[:-1]).returncode == 2
    assert cli(*SAXPY, "--timeout", "-1").returncode == 2
    assert "No device matches 'abacus'" in cli(*SAXPY, "--device", "abacus").stderr


def test_numbers_from_a_pipe():
    command = [sys.executable, "-m", "glcompute", *map(str, SAXPY[:-1]), "y=-"]
    result = subprocess.run(command, input=b"10\n20\n30\n", capture_output=True, timeout=120)
    assert b"[10, 22, 34]" in result.stdout


def test_scripts_in_the_working_folder_are_not_imported(folder):
    (folder / "random.py").write_text("raise SystemExit('the wrong module')")
    result = python("-P", "-m", "glcompute", *SAXPY)
    assert "[1, 3, 5]" in result.stdout
