import threading

import pytest
from PySide6.QtWidgets import QFileDialog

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
