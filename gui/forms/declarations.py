"""Which field each declared option gets."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args, get_origin

from analysis.options import Declared, Options
from gui.forms import entries, fields, lists
from gui.forms.editor import Editor, Source
from gui.forms.keep import KeepEditor

NAMED = ("cohort", "layer", "endpoint")
ASKED_OF_PASTED_GENES = "chosen_here"

Nested = Callable[[type[Options]], Editor]


def editor_for(model: type[Options], item: Declared, blank: bool, nested: Nested) -> Editor:
    """`blank` offers the choice of no value; `nested` makes the form of options within options."""
    kind, annotation = item.ref.kind if item.ref else "", model.model_fields[item.name].annotation
    if kind == "keep":
        return KeepEditor()
    if item.type is dict:
        return lists.Mapping(partial(_pair, annotation, nested))
    if isinstance(item.type, type) and issubclass(item.type, Options):
        make = partial(nested, item.type)
        return lists.Rows(make) if item.many else lists.AtMostOne(make) if item.optional else make()
    if kind == "genes":
        if get_origin(annotation) is list:
            return lists.Chips(fields.Pick(entries.gene_lists))
        return fields.GenesPicker(None if item.required else "Default")
    if not item.many:
        return _single(item, blank)
    if kind in NAMED or (item.choices and item.type is None):
        return lists.Checks(_source(item))
    adder = _single(item, blank=False)
    assert isinstance(adder, fields.Line | fields.Pick)
    return lists.Chips(adder)


def _source(item: Declared) -> Source:
    if item.ref is None:
        return lambda _: entries.worded(item.choices or (True, False))
    if item.ref.kind == "level":
        return partial(entries.levels, item.ref.of)
    return partial(entries.named, item.ref.kind, item.ref.of)


def _single(item: Declared, blank: bool) -> Editor:
    kind, of = (item.ref.kind, item.ref.of) if item.ref else ("", "")
    hint = "Type one, then press Enter" if item.many else "Optional" if blank else ""
    if kind in ("variable", "term"):
        return fields.VariablePicker(of, described=not item.many)
    if kind == "signature":
        return fields.SignaturePicker("None" if blank else None)
    if kind == "file":
        return fields.FilePicker(of)
    if kind == "time":
        return fields.Time("Choose or type a time")
    if kind == "text":
        return fields.Text()
    if item.type is bool and not item.optional:
        return fields.Switch(item.label)
    if kind or item.type in (None, bool):
        unset = "Not answered" if item.name == ASKED_OF_PASTED_GENES else "Default"
        return fields.Pick(_source(item), unset if blank else None)
    suggest = (lambda *_: entries.worded(item.choices)) if item.choices else None
    return (fields.Number if item.type in (int, float) else fields.Line)(hint, suggest)


def _pair(annotation: Any, nested: Nested) -> lists.Pair:
    """One row of a table of names and values. A variable's levels are suggested as its values."""
    while get_origin(annotation) is not dict:
        annotation = get_args(annotation)[0]
    held = get_args(annotation)[1]
    if isinstance(held, type) and issubclass(held, Options):
        return lists.Pair(fields.Line("Name"), nested(held))
    key = fields.Line("Name", partial(entries.variables, "" if held is float else "group"))
    if held in (int, float):
        return lists.Pair(key, fields.Number("Value"))
    return lists.Pair(key, fields.Line("Value", lambda scope, _: entries.levels("key", scope)))
