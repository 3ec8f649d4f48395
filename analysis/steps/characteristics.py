"""Who are the patients, overall and in each group?"""

from analysis.errors import InputError
from analysis.options import GroupRef, VariableRef, option
from analysis.results.result import Result
from analysis.results.wording import and_words
from analysis.steps.frame.analysis import Analysis, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.characteristics import characteristics_table, describable
from analysis.steps.parts.circularity import circular


class Options(StepOptions):
    variables: list[VariableRef] = option([], "Variables", "By default, all the clinical columns.")
    group: GroupRef | None = option(None, "Groups", "One column of the table for each.")
    tests: bool = option(True, "Test for differences between the groups")


def run(context: Context, options: Options) -> Result:
    cohort = context.cases(filter(None, [options.group]), one_each=True)
    own_step = f"{(options.group or '').partition('.')[0]}."
    names = options.variables or [n for n in describable(cohort) if not n.startswith(own_step)]
    names = [name for name in dict.fromkeys(names) if name != options.group]
    if not names:
        raise InputError("There is no clinical variable to describe. Name some in 'variables'.")
    group, tested = None, []
    if options.group:
        group = cohort.variable(options.group)
        untestable = circular(context, cohort, options.group, names) if options.tests else names
        tested = [name for name in names if name not in untestable]
    variables = list(map(cohort.variable, names))
    table = characteristics_table(variables, group, tested, context.seed, context.progress)
    finding = f"The table describes {len(cohort):,} patients."
    methods = "Numbers are given as median (quartiles) and mean (SD), and categories as counts."
    if tested:
        differing = list(table.frame["variable"][table.frame["p"] < 0.05])
        finding += (
            f" By {options.group} they differ in {and_words(differing)} (uncorrected p < 0.05)."
            if differing
            else f" No difference between the groups of {options.group} reached p < 0.05."
        )
        methods += (
            " Groups were compared with the Mann-Whitney or Kruskal-Wallis test for numbers, and "
            "for categories with Fisher's exact test (2 × 2 tables, or an expected count under 5) "
            "or the chi-square test."
        )
    return Result(finding, methods, (table,), remark=(13, 14) if group else (13,))


ANALYSIS = Analysis(
    title="Patient characteristics",
    family="Compare groups",
    summary="Who are the patients, overall and in each group?",
    options=Options,
    run=run,
    handles_reuse=True,
)
