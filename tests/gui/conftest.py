import threading

import pytest
import tomli_w
from PySide6.QtWidgets import QFileDialog

from analysis.study.example import example_study
from gui import dialogs, theme
from gui.tasks import workers
from gui.window import Window
from tests.gui.user import User


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test reads or writes the real settings, library or studies."""
    monkeypatch.setenv("PROGNOMICS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    for worker in workers():
        worker.join(20)
    left = set(threading.enumerate()) - before
    assert not [thread.name for thread in left if not thread.name.startswith("prognomics-pool")]


@pytest.fixture
def answers(monkeypatch):
    """What the next dialogs answer, in order: a path, a list of paths, a text, or yes or no."""
    waiting = []

    def several(*_):
        return [str(path) for path in waiting.pop(0)], ""

    monkeypatch.setattr(QFileDialog, "getOpenFileNames", several)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(waiting.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(waiting.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(waiting.pop(0)))
    monkeypatch.setattr(dialogs, "ask_text", lambda *_: waiting.pop(0))
    monkeypatch.setattr(dialogs, "confirm", lambda *_: waiting.pop(0))
    return waiting


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A folder with the example's simulated files."""
    folder = tmp_path_factory.mktemp("lab")
    example_study(folder)
    return folder


@pytest.fixture
def analyse_page(user, lab, tmp_path):
    """The Analyse page, on the simulated validation cohort, with no step yet."""
    files = {
        kind: (lab / f"simulated_validation_{kind}.tsv").as_posix()
        for kind in ("clinical", "expression")
    }
    cohort = {
        "clinical": files["clinical"],
        "layers": {"rna": {"file": files["expression"], "scale": "linear", "unit": "rsem-uq"}},
        "endpoints": {
            "os": {
                "time": "os_days",
                "unit": "days",
                "event": "vital_status",
                "event_value": "dead",
            }
        },
    }
    (tmp_path / "plan.toml").write_text(
        tomli_w.dumps({"cohort": {"lab": cohort}}), encoding="utf-8"
    )
    user.menu("Open a plan…", tmp_path / "plan.toml")
    return user.wizard.analyse


@pytest.fixture(scope="session")
def styled(qapp):
    theme.set_up(qapp)


@pytest.fixture
def window(styled, home, no_leaked_threads):
    shown = Window()
    shown.resize(1366, 700)
    shown.show()
    yield shown
    User(shown).quit()


@pytest.fixture
def user(window, answers):
    return User(window, answers)
