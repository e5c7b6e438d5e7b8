"""Copying and removing very many files, with the work shared out."""

import os
import signal
import subprocess
import sys
import tempfile

import pytest

from gate_check.proof import file_copy, parallel_copy, scratch_folder
from gate_check.system import interrupts
from tests.support import WINDOWS, needs_utf8, posix_only

FILES = 4200


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    (tmp_path / "source").write_text("text")
    return [(str(tmp_path / "source"), str(tmp_path / str(number))) for number in range(FILES)]


def test_a_child_copies_half_and_a_vanished_file_is_skipped(pairs, tmp_path, monkeypatch):
    copied_here = []
    copy_each = file_copy.copy_each

    def note_and_copy(share):
        copied_here.extend(share)
        return copy_each(share)

    monkeypatch.setattr(file_copy, "copy_each", note_and_copy)
    vanished = (str(tmp_path / "gone"), str(tmp_path / "its-copy"))
    *signatures, last = parallel_copy.copy_each([*pairs, vanished])
    assert signatures == [file_copy.signature(target) for _, target in pairs]
    assert last is None
    assert copied_here == [*pairs[: FILES // 2 + 1], vanished]


def test_a_fault_in_a_childs_share_is_raised(pairs, tmp_path):
    with pytest.raises((IsADirectoryError, PermissionError)):
        parallel_copy.copy_each([*pairs, (str(tmp_path), str(tmp_path / "of-a-folder"))])
    assert all(os.path.exists(target) for _, target in pairs)


@needs_utf8
@pytest.mark.skipif(sys.platform != "linux", reason="only there does the locale spell names")
def test_a_child_that_spells_names_otherwise_loses_no_file(pairs, tmp_path, monkeypatch):
    if subprocess.call("localedef -i en_US -f ISO-8859-1 ./latin", shell=True, cwd=tmp_path):
        pytest.skip("needs localedef and the sources of locales")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setenv("LC_ALL", "latin")
    (tmp_path / "café").write_text("text")
    accented = [(str(tmp_path / "café"), target) for _, target in pairs]
    assert all(parallel_copy.copy_each(accented))


def link_to_folder(link, target):
    """On Windows a junction, as npm makes."""
    if not WINDOWS:
        link.symlink_to(target)
        return
    subprocess.run(["cmd", "/c", "mklink", "/J", link, target], check=False)
    if not (link / "0").exists():
        pytest.skip("this system cannot make junctions")


def test_removing_follows_no_link_to_many_folders(tmp_path):
    outside = tmp_path / "outside"
    for number in range(70):
        (outside / str(number)).mkdir(parents=True)
    with scratch_folder.created() as folder:
        (folder / "copy").mkdir()
        link_to_folder(folder / "copy/library", outside)
    assert not folder.exists()
    assert len(os.listdir(outside)) == 70


@posix_only
def test_an_interrupt_waits_until_the_copy_is_removed(monkeypatch):
    remove = scratch_folder.remove

    def interrupt_and_remove(path):
        signal.raise_signal(signal.SIGTERM)
        remove(path)

    monkeypatch.setattr(scratch_folder, "remove", interrupt_and_remove)
    with (
        interrupts.calling(interrupts.raise_keyboard_interrupt),
        pytest.raises(KeyboardInterrupt),
        scratch_folder.created() as folder,
    ):
        (folder / "copy").mkdir()
    assert not folder.exists()
