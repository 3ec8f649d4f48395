"""How a score is read: its direction and cut-off, neither of which comes from these patients."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.variable import Variable, label_key
from analysis.models.signature import Classes, Signature
from analysis.results.tables import Table
from analysis.stats.groups.classification import Confusion
from analysis.steps.frame.context import Context
from analysis.steps.parts.comparison import Comparison
from analysis.steps.parts.gene_tables import variable_step

Direction = Literal["higher", "lower"]


def signature_behind(context: Context, marker: str) -> Signature | None:
    """For `<step id>.score`, the signature that the step built or applied."""
    step_id = variable_step(context, marker)
    if step_id is None or marker != f"{step_id}.score":
        return None
    if context.outputs(step_id).signature:
        return context.signature(step_id)
    scoring = context.of_step(step_id)
    return next((scoring.signature(name) for name in scoring.step.named("signature")), None)


@dataclass(frozen=True)
class Reading:
    marker: str
    direction: Direction  # Of the cases' scores.
    classes: Classes | None = None
    reported: str | None = None  # The scoring step's class column: empty where it was withheld.

    @classmethod
    def of(
        cls,
        context: Context,
        groups: Comparison,
        marker: str,
        signature: Signature | None,
        cutoff: float | None,
        direction: Direction | None,
    ) -> "Reading":
        own = signature.classes if signature else None
        high_is_control = own is not None and (
            label_key(own.above) == label_key(groups.control)
            or label_key(own.below) == label_key(groups.case)
        )
        direction = direction or ("lower" if high_is_control else "higher")
        if cutoff is not None:
            stated = Classes(cutoff=cutoff, above=f"{cutoff:g} and over", below=f"under {cutoff:g}")
            context.notes.append(
                f"The figures at the cut-off {cutoff:g} hold only if it was fixed before these "
                "patients' outcomes were seen. To search for one, use the cut-point analysis."
            )
            return cls(marker, direction, stated)
        column, cohort = marker.removesuffix("score") + "class", groups.cohort
        if own and column in cohort.clinical and cohort.variable(column).present.any():
            return cls(marker, direction, own, column)
        why = (
            "The signature's classes were withheld for these data" if own else "No cut-off is given"
        )
        context.notes.append(f"{why}, so there is no sensitivity, specificity or predictive value.")
        return cls(marker, direction)

    @property
    def sign(self) -> int:
        return 1 if self.direction == "higher" else -1

    def calls(self, groups: Comparison) -> tuple[Confusion | None, Table]:
        """The counts of right and wrong calls, where there is a cut-off, and each sample's."""
        cohort, counts = groups.cohort, None
        names = np.array([groups.control, groups.case], dtype=object)
        frame = pd.DataFrame({"sample": cohort.samples, "group": names[groups.is_case.astype(int)]})
        frame["score"] = cohort.variable(self.marker).numbers()
        if classes := self._classes_in(cohort):
            called = classes.values.cat.codes.to_numpy() == (self.direction == "higher")
            counts = Confusion.of(called[classes.present], groups.is_case[classes.present])
            frame["called"] = np.where(classes.present, names[called.astype(int)], "")
        return counts, Table("patients", "Each sample", frame, printed=False)

    def classes_or_halves(self, cohort: Cohort) -> Variable:
        """Groups for survival curves. The median is a cut that sees no outcome."""
        if (classes := self._classes_in(cohort)) and classes.present.any():
            return classes
        score = cohort.variable(self.marker).numbers()
        upper = (score > np.median(score)).astype(int)
        halves = ["lower half", "upper half"]
        return Variable.of_codes("halves of the score", upper, halves, cohort.samples)

    def _classes_in(self, cohort: Cohort) -> Variable | None:
        if self.classes is None:
            return None
        labels = self.classes.of(cohort.variable(self.marker).numbers())
        if self.reported:
            labels[~cohort.variable(self.reported).present] = None
        levels = pd.Categorical(labels, [self.classes.below, self.classes.above])
        return Variable(self.reported or "the cut-off", pd.Series(levels, index=cohort.samples))
