"""The endpoint builder: times or dates, and what each status means, confirmed by their counts."""

from functools import partial
from typing import Any

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QFrame

from analysis.data.survival import DAYS
from analysis.data.variable import label_key
from analysis.errors import ChoiceNeededError, InputError, listed
from analysis.files import file_stem
from gui import dialogs
from gui.data.draft import Draft, Values, free_name, without_unset
from gui.data.examining import ENDPOINTS, Outcome, plain_words
from gui.data.panel import Listed, Panel, named
from gui.data.proposals import propose_endpoint, propose_meanings, propose_unit
from gui.forms.editor import Entry
from gui.widgets import Banner, Fold, button, clear, column, framed, label, row, scrolled, with_role

_MEANINGS = [
    Entry("event_value", "The event happened"),
    Entry("censored_value", "No event (censored)"),
    Entry("competing_value", "A competing event"),
]
_USUAL = {"time": "Time", "unit": "Unit of time", "event": "Status"}
_FURTHER = {"last_contact": "Last contact", "start": "Start date", "date_order": "Dates are"}
_ORDERS = [Entry("day-first", "Day first (24/03/2015)"), Entry("month-first", "Month first")]
_BLANKS = {"event": "None", "last_contact": "None", "start": "None", "date_order": "As they show"}
_MOST_STATUSES = 12


class EndpointCard(QFrame):
    changed = Signal(object)  # The endpoint's new values.

    def __init__(self, name: str, panel: "FollowUpPanel") -> None:
        super().__init__()
        self._values: Values = {}
        self._table, self._filling = pd.DataFrame(), False
        self.picks = {
            option: Listed(words, blank=_BLANKS.get(option))
            for option, words in (_USUAL | _FURTHER).items()
        }
        usual, further, self._statuses = (QFormLayout(verticalSpacing=6) for _ in range(3))
        further.setContentsMargins(0, 0, 0, 0)
        further.addRow(
            label("With dates, Time is the date of the event or of last contact.", "muted")
        )
        for option, pick in self.picks.items():
            layout = usual if option in _USUAL else further
            layout.addRow(label((_USUAL | _FURTHER)[option], wrap=False), pick)
            pick.changed.connect(partial(self._picked, option))
        self.meanings: dict[str, Listed] = {}
        self._counted: dict[str, int] = {}
        self._fold = Fold("Dates, or death and last contact in separate columns", framed(further))
        self.counts = Banner()
        self.confirm = button("These counts are right", partial(panel.confirm, name), "primary")
        heading = row(
            label(f"Endpoint: {name}", "heading", wrap=False),
            None,
            button("Rename…", partial(panel.rename, name), "link"),
            button("Remove", partial(panel.remove, name), "link"),
        )
        halves = row(column(usual, self._fold, None), column(self._statuses, None), spacing=28)
        verdict = row(self.counts, self.confirm)
        for line, position in ((halves, 0), (halves, 1), (verdict, 0)):
            line.setStretch(position, 1)
        self.setLayout(column(heading, halves, verdict, margin=14))
        with_role(self, "card")

    def display(
        self, values: Values, table: pd.DataFrame, counts: str | InputError, sure: bool
    ) -> None:
        self._values, self._table, self._filling = values, table, True
        columns = [
            Entry(name, name, listed((cell[:20] for cell in cells), 3))
            for name in table
            if len(cells := table[name].iloc[:300].dropna().unique()[:3]) or table[name].count()
        ]
        for option, pick in self.picks.items():
            entries = {"unit": named(DAYS), "date_order": _ORDERS}.get(option, columns)
            pick.display(entries, values.get(option))
        if values.keys() & _FURTHER.keys():
            self._fold.set_open(True)
        self._display_statuses()
        if isinstance(counts, str):
            self.counts.say(counts, "good" if sure else "note")
        else:
            hint = " Choose the order above." * (getattr(counts, "option", "") == "date_order")
            asks = isinstance(counts, ChoiceNeededError) or str(counts).startswith("Choose")
            self.counts.say(plain_words(counts) + hint, "warning" if asks else "problem")
        self.confirm.setVisible(not sure)
        self.confirm.setEnabled(isinstance(counts, str))
        self._filling = False

    def _display_statuses(self) -> None:
        cells = self._table.get(self._values.get("event"), pd.Series(dtype=object)).dropna()
        groups = cells.groupby(cells.map(label_key))
        counted = dict(zip(groups.first(), groups.size(), strict=True))
        if counted != self._counted:
            self._counted, self.meanings = counted, {}
            while self._statuses.rowCount():
                self._statuses.removeRow(0)
            if len(counted) > _MOST_STATUSES:
                words = f"That column has {len(counted):,} different values: it is no status."
                self._statuses.addRow(label(words, "warning"))
            for status, count in counted.items() if len(counted) <= _MOST_STATUSES else ():
                pick = Listed(f"Meaning of {status}", _MEANINGS, "Not known: leave out")
                pick.changed.connect(self._meant)
                self.meanings[status] = pick
                self._statuses.addRow(label(f"“{status[:30]}” ({count:,}) means", wrap=False), pick)
        said = {label_key(s): m.value for m in _MEANINGS for s in self._values.get(m.value, [])}
        # As in a plan, one status that is left over means that there was no event.
        rest = "censored_value" if said and "censored_value" not in self._values else None
        rest = rest if sum(label_key(status) not in said for status in counted) == 1 else None
        for status, pick in self.meanings.items():
            pick.set_value(said.get(label_key(status), rest))

    def _change(self, changes: dict[str, Any]) -> None:
        if not self._filling:
            self._values = without_unset(self._values | changes)
            self.confirm.setEnabled(False)  # Until the counts are those of these values.
            self.changed.emit(self._values)

    def _picked(self, option: str) -> None:
        value = self.picks[option].value()
        changes = {option: value}
        if option == "event":
            changes |= dict.fromkeys(meaning.value for meaning in _MEANINGS)
            changes |= propose_meanings(self._table[value]) if value in self._table else {}
        elif option == "time" and value in self._table and "start" not in self._values:
            changes["unit"] = propose_unit(self._table[value])
        elif option == "start" and "unit" not in self._values:
            changes["unit"] = "days"
        self._change(changes)

    def _meant(self) -> None:
        picks = self.meanings.items()
        self._change({m.value: [s for s, p in picks if p.value() == m.value] for m in _MEANINGS})


class FollowUpPanel(Panel):
    def __init__(self) -> None:
        super().__init__(ENDPOINTS)
        self.cards: dict[str, EndpointCard] = {}
        self._column = column(spacing=10)
        self.add_button = button("+ Add an endpoint", self._add, "link")
        words = (
            "Survival analyses need each patient's time and status. Check the counts against what "
            "you know of these patients: a swapped status or a wrong unit shows there."
        )
        cards = column(self._column, row(self.add_button, None), None)
        self.setLayout(column(label(words, "muted"), scrolled(cards)))

    def fill(self, outcome: Outcome) -> None:
        if outcome.assembled is None:
            return
        draft, table = outcome.draft, outcome.assembled.text.loc[outcome.assembled.cohort.samples]
        if self.cards.keys() != draft.endpoints.keys():
            clear(self._column)
            self.cards = {name: EndpointCard(name, self) for name in draft.endpoints}
            for name, card in self.cards.items():
                card.changed.connect(partial(self._propose, name))
                self._column.addWidget(card)
        for name, values in draft.endpoints.items():
            sure = name not in draft.unconfirmed
            self.cards[name].display(values, table, outcome.follow_up[name], sure)

    def _propose(self, name: str, values: Values) -> None:
        self.edit(lambda draft: draft.proposing(name, values))

    def _add(self) -> None:
        taken, assembled = self.outcome.draft.endpoints, self.outcome.assembled
        found = propose_endpoint(assembled.text, taken) if assembled else None
        name, values = found or (free_name("endpoint" if taken else "os", taken), {})
        self._propose(name, without_unset(values))

    def confirm(self, name: str) -> None:
        self.edit(lambda draft: draft.confirming(name))

    def remove(self, name: str) -> None:
        self.edit(lambda draft: draft.without_endpoint(name))

    def rename(self, old: str) -> None:
        def renamed(draft: Draft) -> Draft:
            rest = draft.without_endpoint(old)
            name = free_name(file_stem(new or old), rest.endpoints)
            rest = rest.proposing(name, draft.endpoints[old])
            return rest if old in draft.unconfirmed else rest.confirming(name)

        if new := dialogs.ask_text(self, "Rename the endpoint", "A short name, such as pfs:", old):
            self.edit(renamed)
