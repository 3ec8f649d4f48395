"""The twenty items of the REMARK guideline for tumour-marker studies, in short."""

from collections.abc import Mapping, Sequence

from analysis.report.elements import Grid
from analysis.report.grids import text_grid

STATISTICAL_METHODS = 10

_ITEMS = (
    "Which marker was studied, to what end, and what was hypothesised beforehand",
    "Who the patients were, where they came from, and who was let in or left out",
    "How they were treated, and how the treatment was decided",
    "What tissue was used, and how it was preserved and stored",
    "How the marker was assayed, with quality control, and whether outcomes were hidden meanwhile",
    "How and when cases were collected, when follow-up ended, and its median length",
    "An exact definition of each endpoint",
    "Every variable that was looked at or considered for a model",
    "Why this many patients, with any power calculation",
    "The statistical methods: model building, checks of assumptions, and missing values",
    "How marker values entered the analysis, and where any cut-off came from",
    "The flow of patients: patients and events in each analysis, and why others dropped out",
    "Age, sex, the usual prognostic variables and the marker, with the numbers missing",
    "How the marker relates to the usual prognostic variables",
    "The marker against outcome, unadjusted, with effect sizes and survival curves",
    "Effects and confidence intervals for every variable of the main multivariable models",
    "The effect of the marker adjusted for the usual prognostic variables, significant or not",
    "Further checks: assumptions, sensitivity analyses, internal validation",
    "What the results mean beside the hypotheses and other studies, and the study's limits",
    "What follows for research and for the clinic",
)


def checklist(supplied: Mapping[int, Sequence[str]]) -> Grid:
    """`supplied` gives, for an item's number, the numbers of the sections that bear on it."""
    rows = [
        (str(number), item, _where(supplied.get(number, ())))
        for number, item in enumerate(_ITEMS, start=1)
    ]
    return text_grid(("Item", "What to report", "In this report"), rows)


def _where(sections: Sequence[str]) -> str:
    if not sections:
        return "For the authors"
    return f"Section{'s' * (len(sections) > 1)} {', '.join(sections)}"
