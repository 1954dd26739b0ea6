import hashlib
import ntpath
import os
from pathlib import Path, PureWindowsPath

import pytest

from tagger.jobs import folders


class Masking:
    """A job that hides a name, in files and in their paths."""

    def __init__(self):
        self.written = []

    def settings(self):
        return {}

    def output_name(self, name):
        return Path(str(name).replace("Novak", "[PER]").replace("Petrov", "[PER]"))

    def write(self, sources, output):
        self.written += map(str, sources)
        Path(output).write_text(Path(sources[0]).read_text().replace("Novak", "[PER]"))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Novak").mkdir()
    Path("Novak/a.txt").write_text("Novak wrote.")


def test_a_private_folder_says_nothing_of_its_sources_and_a_rerun_still_skips():
    job = Masking()
    for _ in range(2):
        folders.run_files(job, ["Novak"], Path("out"), private=True)
    record = Path("out/.finished/a.txt").read_text()
    for fact in "Novak wrote.", "Novak/a.txt", "../Novak/a.txt":
        assert hashlib.sha256(fact.encode()).hexdigest() not in record
    assert "Novak" not in record and len(job.written) == 1
    Path("Novak/a.txt").write_text("Novak left.")
    folders.run_files(job, ["Novak"], Path("out"), private=True)
    assert Path("out/a.txt").read_text() == "[PER] left."


def test_every_part_of_a_path_goes_through_the_job():
    plan = folders.plan_outputs(["Novak/a.txt", "Petrov/a.txt", "Novak.txt.gz"], Path("out"), Masking().output_name)
    assert [path.as_posix() for path in plan.values()] == ["out/[PER]/a.txt", "out/[PER]/a (2).txt", "out/[PER].txt.gz"]


def test_an_input_on_another_drive_is_written_and_then_skipped(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda path, start: ntpath.relpath(f"C:{path}", f"D:{start}"))
    job = Masking()
    for _ in range(2):
        folders.run_files(job, ["Novak"], Path("out"))
    assert len(job.written) == 1


def test_inputs_with_one_name_on_several_drives_get_a_folder_for_each(monkeypatch):
    paths = [*map(PureWindowsPath, ["C:/in/a.txt", "D:/in/a.txt", "//host/share/a.txt"])]
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "abspath", ntpath.abspath)
        patch.setattr(folders, "Path", PureWindowsPath)
        distinct = folders._distinct_paths(paths)
    assert [path.as_posix() for path in distinct.values()] == ["C/in/a.txt", "D/in/a.txt", "hostshare/a.txt"]
