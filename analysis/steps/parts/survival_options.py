"""Options that several survival analyses share, and the patients that they choose."""

from collections.abc import Iterable, Sequence

from analysis.data.cohort import Cohort
from analysis.data.survival import Survival
from analysis.errors import listed
from analysis.options import option
from analysis.steps.frame.context import Context

STRATA = option(
    [], "Strata", "Compare patients only within the same levels of these, such as site.", rare=True
)
TIES = option("efron", "Tied times", "How events at the same time are handled.", rare=True)
REFERENCE = option(
    {},
    "Reference levels",
    "For each categorical variable, the level that the others are compared with. By default, the "
    "first in sorted order.",
    rare=True,
)
TIMES = option([], "Times", "By default, round times within the follow-up.", max_length=20)
LANDMARK = option(
    None,
    "Landmark time",
    "Use only the patients still followed after this time. Needed when a variable, such as a "
    "treatment, is only known by then.",
    rare=True,
)
SPLIT = option(
    "median",
    "Split numbers at",
    "How a variable with many different numbers is made into groups.",
    rare=True,
)


def followed_from(
    context: Context,
    variables: Iterable[str],
    landmark: float | None,
    layers: Iterable[str] = (),
    positive: bool = False,
) -> tuple[Cohort, Survival]:
    """`context.survival`, without those whose follow-up ended by the landmark."""
    cohort, survival = context.survival(variables, layers, positive)
    if landmark is not None:
        survival.check_horizon(landmark)
        reason = f"Follow-up ended by the landmark ({landmark:g} {survival.unit})"
        cohort = context.analysed = cohort.excluding(survival.time <= landmark, reason)
        context.events = int(cohort.endpoint(survival.name).event.sum())
    return cohort, cohort.endpoint(survival.name)


def landmark_words(landmark: float | None, survival: Survival) -> str:
    if landmark is None:
        return ""
    return f" Only patients followed beyond the landmark of {landmark:g} {survival.unit} were used."


def strata_words(strata: Sequence[str]) -> str:
    return f", stratified by {listed(strata)}" if strata else ""


def chosen_times(times: Sequence[float], survival: Survival) -> list[float]:
    """The user's times, which have to lie within the follow-up, or else round ones."""
    for at in times:
        survival.check_horizon(at)
    return sorted(set(times)) or survival.horizons()
