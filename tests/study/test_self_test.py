import subprocess
import sys
import tempfile

import pytest
from pypdf import PdfReader

from analysis.study import known_answers, warm_up
from analysis.study.cli import main
from analysis.work import CancelledError, Progress


def record_text(folder):
    [record] = folder.glob("prognomics-self-test-*.pdf")
    return " ".join(page.extract_text() for page in PdfReader(record).pages)


def test_the_self_test_passes_and_leaves_a_record(tmp_path):
    assert main(["self-test", "--out", str(tmp_path)]) == 0
    text = record_text(tmp_path)
    assert "checks passed" in text and "numpy" in text and "Cox coefficient" in text


def test_a_wrong_number_or_a_broken_library_fails_it(tmp_path, monkeypatch):
    monkeypatch.setattr(known_answers, "overlap_p", lambda *sizes: 0.5)
    monkeypatch.setattr(known_answers, "delong", None)
    assert main(["self-test", "--out", str(tmp_path)]) == 1
    assert "2 of" in record_text(tmp_path) and "Do not use" in record_text(tmp_path)


def test_kernels_are_compiled_once_and_not_at_all_without_a_cache(tmp_path, monkeypatch):
    runs = []
    monkeypatch.setattr(warm_up, "_compiled_elsewhere", lambda progress: not runs.append(1))
    (tmp_path / "a file").touch()
    for home, total in (("a file", 0), ("home", 1), ("home", 1)):
        monkeypatch.setenv("PROGNOMICS_HOME", str(tmp_path / home))
        warm_up.warm_up(Progress())
        assert len(runs) == total


def test_a_cancelled_warm_up_ends_its_process_and_leaves_no_files(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("PROGNOMICS_HOME", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    busy = "import tempfile, time; tempfile.mkdtemp(); print(flush=True); time.sleep(60)"
    progress, children, start = Progress(), [], subprocess.Popen

    def start_then_cancel(_, **settings):
        child = start([sys.executable, "-c", busy], **settings | {"stdout": subprocess.PIPE})
        child.stdout.readline()
        children.append(child)
        progress.cancel()
        return child

    monkeypatch.setattr(subprocess, "Popen", start_then_cancel)
    with pytest.raises(CancelledError):
        warm_up.warm_up(progress)
    assert children[0].returncode not in (None, 0)
    assert [*temporary.iterdir(), *(tmp_path / "cache").iterdir()] == []
