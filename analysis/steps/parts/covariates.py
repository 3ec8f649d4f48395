"""The clinical variables that a score is set beside when the user names none."""

import re

from analysis.data.cohort import Cohort

_USUAL = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "age": r"age([\W_](?!.*(death|last|follow|recurr|progress))(at.*|years|days|months|in.*))?",
        "grade": r"((tumou?r|who|.*histologic(al)?)[\W_])?grade|gleason([\W_]score)?",
        "stage": r"((tumou?r|inss|ajcc.*|pathologic|clinical)[\W_])?stage",
        "idh": r"idh1?([\W_](status|mutation.*))?",
        "mycn": r"mycn([\W_](status|amp.*))?",
    }.items()
}


def usual_covariates(cohort: Cohort) -> list[str]:
    """The columns named like age, grade, stage, IDH or MYCN that vary and are mostly filled."""

    def usable(name: str) -> bool:
        if cohort.unreadable.get(name):
            return False
        variable = cohort.variable(name)
        distinct = len(variable.categories.categories)
        return (
            variable.present.mean() >= 0.8 and distinct > 1 and (variable.is_number or distinct < 9)
        )

    found = (
        [n for n in sorted(cohort.clinical) if kind.fullmatch(n) and usable(n)]
        for kind in _USUAL.values()
    )
    return [names[0] for names in found if names]
