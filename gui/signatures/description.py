"""A signature, set out for reading."""

from PySide6.QtWidgets import QWidget

from analysis.data.scales import UNIT_LABELS
from analysis.errors import listed
from analysis.models.signature import Signature
from gui.widgets import column, framed, label

_LONGEST_MODEL = 3000


def described(signature: Signature) -> QWidget:
    model = signature.model.describe(signature.columns)
    units = [
        UNIT_LABELS.get(source.unit, source.unit) for source in signature.inputs if source.unit
    ]
    facts = {
        "Model": model if len(model) < _LONGEST_MODEL else f"{model[:_LONGEST_MODEL]}…",
        f"Inputs ({len(signature.columns):,})": listed(signature.columns, 60),
        "Classes": signature.classes.rule if signature.classes else "",
        "Unit that it needs": listed(units),
        "For whom": signature.population,
        "Trained on": signature.training,
        "Validated in": "\n".join(signature.validations) or "No validation is recorded.",
        "Source": signature.citation,
        "Version and hash": f"{signature.version}, {signature.hash[:16]}",
    }
    layout = column(label(signature.title or signature.name, "title"), spacing=10)
    if signature.description:
        layout.addWidget(label(signature.description, copyable=True))
    for name, words in facts.items():
        if words:
            layout.addLayout(column(label(name, "strong"), label(words, copyable=True), spacing=2))
    return framed(layout)
