"""Files are whole or untouched, and a killed writer leaves nothing for good."""

import os
import stat
import subprocess
import sys
import time

import pytest

from wakeline.atomic import replacing, staging

KILLED = """
import os, sys, pathlib
from wakeline.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os._exit(1)
"""


def write(path):
    with replacing(path) as scratch:
        scratch.write_text("whole")


def test_the_next_writer_removes_what_a_killed_one_left_but_not_what_is_in_use(tmp_path):
    write(path := tmp_path / "a.txt")
    subprocess.run([sys.executable, "-c", KILLED, path], check=False)
    assert (len(list(tmp_path.iterdir())), path.read_text()) == (2, "whole")
    with staging(tmp_path) as in_use:
        write(path)
        assert set(tmp_path.iterdir()) == {path, in_use}


def test_another_machines_folder_goes_only_when_it_is_old(tmp_path):
    names = ".wakeline-00000000-1-aaaaaa", ".wakeline-00000000-1-bbbbbb", ".wakeline-notes"
    for name, age_s in zip(names, (60, 200_000, 200_000), strict=True):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - age_s,) * 2)
    write(tmp_path / "a.txt")
    assert [(tmp_path / name).exists() for name in names] == [True, False, True]


@pytest.mark.skipif(os.name == "nt", reason="Windows has access lists, and no modes")
def test_the_scratch_folder_is_as_open_to_colleagues_as_any_other(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    with staging(tmp_path) as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == stat.S_IMODE(plain.stat().st_mode)
