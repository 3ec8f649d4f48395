"""Typing in a signature, keeping it, and scoring with it."""

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui import library
from gui.signatures.editor import SignatureEditor
from gui.signatures.library import Library


def test_a_typed_formula_is_checked_live_kept_and_used(user, analyse_page, lab):
    user.menu("Signature library…")
    user.click("Type in a published one")
    editor = user.window.findChild(SignatureEditor)
    user.fill(editor.form, name="../mine", formula="ln(EMP3 +")
    user.wait_until(lambda: "no gene" not in editor.preview.banner.text)
    assert not editor.save_button.isEnabled()
    user.fill(editor.form, formula="ln(EMP3 + 1)")
    user.wait_until(editor.save_button.isEnabled)
    user.wait_until(lambda: user.sees("160 of the 160 samples"), 5)
    user.click("Lock it")
    user.click("Close")

    (path,) = library.files()
    assert path.name == "mine.json"
    scores = user.analyse("Score patients", signature=str(path)).table("scores")
    table = pd.read_table(lab / "simulated_validation_expression.tsv", index_col=0)
    np.testing.assert_allclose(scores["score"], np.log(table.loc["EMP3"] + 1), rtol=1e-12)


def test_the_library_refuses_other_files_and_never_replaces_its_own(user, tmp_path):
    user.menu("Signature library…")
    dialog = user.window.findChild(Library)
    assert not dialog.remove_button.isEnabled()
    user.click("Save a copy", tmp_path / "copy.json")
    for _ in range(2):
        user.click("Add a signature file", tmp_path / "copy.json")
    assert len(library.files()) == 2
    (tmp_path / "other.json").write_text("[1]", encoding="utf-8")
    user.click("Add a signature file", tmp_path / "other.json")
    assert user.problems() == ["other.json is not a Prognomics signature file."]
    user.click("Remove", True)
    assert len(library.files()) == 1
    user.click("Close")


def test_escape_asks_before_it_discards_a_typed_signature(user):
    user.menu("Signature library…")
    user.click("Type in a published one")
    user.click("Cancel")  # With nothing typed, there is no question.
    user.click("Type in a published one")
    editor = user.window.findChild(SignatureEditor)
    user.fill(editor.form, formula="ln(EMP3 + 1)")
    user.answers.append(False)
    QTest.keyClick(editor, Qt.Key.Key_Escape)
    assert editor.isVisible()
    user.click("Cancel", True)
    assert user.window.findChild(SignatureEditor) is None
    user.click("Close")
