"""Two groups to compare: two levels of a variable, or short against long survivors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis.data.cohort import Cohort
from analysis.data.variable import Variable
from analysis.errors import ChoiceNeededError, InputError
from analysis.options import EndpointRef, GroupRef, Labels, Ref, Time, option
from analysis.steps.frame.analysis import StepOptions
from analysis.steps.frame.context import Context

Levels = Annotated[Labels, Ref("level", "group")]


class ComparisonOptions(StepOptions):
    group: GroupRef | None = option(
        None, "Groups", "The variable that holds the groups. Leave empty to go by survival time."
    )
    case: Levels | None = option(None, "Cases", "The group of interest, such as tumour.")
    control: Levels | None = option(None, "Controls", "By default, all the other groups.")
    endpoint: EndpointRef | None = option(None, "Endpoint", "The survival time to use.")
    short: Time | None = option(
        None, "Short survival", "Cases had the event by this time. By default, one year."
    )
    long: Time | None = option(
        None, "Long survival", "Controls were followed at least this long. By default, three years."
    )

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if self.group and (self.short or self.long):
            raise ValueError("give either 'group' or the times 'short' and 'long', not both")
        if (self.case or self.control) and not self.group:
            raise ValueError("'case' and 'control' are values of a 'group', so name that too")
        return self


@dataclass(frozen=True, eq=False)
class Comparison:
    """The samples of both groups, with one sample for each patient in each."""

    cohort: Cohort
    is_case: np.ndarray
    case: str
    control: str
    definition: str  # A sentence for the methods.
    times: tuple[float, ...] = ()  # Short and long, where survival defines the groups.

    @property
    def words(self) -> str:
        """For a sentence: "tumour (n = 49) and normal (n = 38)"."""
        cases, controls = self.is_case.sum(), (~self.is_case).sum()
        return f"{self.case} (n = {cases:,}) and {self.control} (n = {controls:,})"

    @property
    def patients_in_both(self) -> int:
        return len(self.cohort) - len(set(self.cohort.patients))

    def as_variable(self) -> Variable:
        levels = [self.control, self.case]
        return Variable.of_codes("Group", self.is_case.astype(int), levels, self.cohort.samples)


def comparison_of(
    context: Context,
    options: ComparisonOptions,
    variables: Iterable[str] = (),
    layers: Iterable[str | None] = (),
) -> Comparison:
    """Among the samples that have these variables and layers."""
    if options.group:
        found = _by_level(
            context.cases([options.group, *variables], layers), options.group, options
        )
    else:
        found = _by_survival(context.survival(variables, layers)[0], options)
    context.analysed = found.cohort
    return found


def _by_level(cohort: Cohort, name: str, options: ComparisonOptions) -> Comparison:
    group = cohort.variable(name)
    levels = group.levels
    if len(levels) < 2:
        raise InputError(f"All these samples have {name} = {levels[0]}: two groups are needed.")
    if not options.case and not options.control:
        raise ChoiceNeededError(f"Which value of '{name}' marks the cases?", "case", levels)
    cases, controls = (
        set(map(group.level, side or ())) for side in (options.case, options.control)
    )
    cases = cases or set(range(len(levels))) - controls
    controls = controls or set(range(len(levels))) - cases
    if cases & controls or not (cases and controls):
        raise InputError(f"Cases and controls must be different values of '{name}'.")
    case, control = (" or ".join(levels[i] for i in sorted(side)) for side in (cases, controls))
    if group.is_number or min(len(case), len(control)) < 2:
        case, control = f"{name} {case}", f"{name} {control}"
    is_case = pd.Series(np.isin(group.codes, list(cases)), index=cohort.samples)
    cohort = cohort.excluding(~np.isin(group.codes, [*cases, *controls]), "In neither group")
    sides = is_case[cohort.samples].to_numpy()
    kept = [
        sample for side in (sides, ~sides) for sample in cohort.take(side).one_per_patient().samples
    ]
    cohort = cohort.excluding(
        ~cohort.samples.isin(kept), "A further sample of a patient in a group"
    )
    definition = f"By {name}, cases were {case} and controls {control}."
    return Comparison(cohort, is_case[cohort.samples].to_numpy(), case, control, definition)


def _by_survival(cohort: Cohort, options: ComparisonOptions) -> Comparison:
    survival = cohort.endpoint(options.endpoint)
    short, long = options.short or survival.years(1), options.long or survival.years(3)
    if long < short:
        raise InputError(f"'long' ({long:g}) cannot be less than 'short' ({short:g}).")
    early = survival.event & (survival.time <= short)
    late = (survival.time >= long) & ~early
    by, to = f"by {short:g} {survival.unit}", f"to {long:g} {survival.unit}"
    for members, what in ((early, f"had the event {by}"), (late, f"was followed {to}")):
        if not members.any():
            raise InputError(
                f"No patient {what}: follow-up runs from {survival.time.min():g} to "
                f"{survival.time.max():g}. Choose other times for 'short' and 'long'."
            )
    return Comparison(
        cohort.excluding(~(early | late), "Neither a short nor a long survivor"),
        early[early | late],
        "short survivors",
        "long survivors",
        f"Short survivors had the event ({survival.name}) {by}; long survivors were followed {to}.",
        (short, long),
    )


TEST_NAMES = {
    "mann-whitney": "Mann-Whitney",
    "student": "Student t",
    "welch": "Welch t",
    "paired": "Paired t",
    "moderated": "Moderated t",
    "regression": "Regression",
}
TEST_METHODS = {
    "mann-whitney": "the Mann-Whitney test",
    "student": "Student's t-test",
    "welch": "Welch's t-test",
    "paired": "the paired t-test",
    "moderated": "the moderated t-test of limma",
    "regression": "linear regression",
    "adaptive": "the Mann-Whitney test if either group failed the Anderson-Darling test of "
    "normality or had under eight values, else Welch's t-test if Levene's test showed unequal "
    "variances, and else Student's t-test (pre-tests at 0.05)",
}
