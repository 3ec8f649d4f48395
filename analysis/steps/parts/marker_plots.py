"""One score in two groups: its summaries, its test, and the plots of the Nikas papers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from analysis.results.figures import Axis, Bars, Distribution, Figure, Plot, Points, Rule
from analysis.results.tables import Column, Table
from analysis.results.wording import number_text, p_words
from analysis.stats.bootstrap import Bootstrap, bootstrap
from analysis.stats.groups.roc import RankedScores
from analysis.stats.groups.two_groups import GroupComparison, Test, compare_groups
from analysis.steps.parts.comparison import TEST_NAMES, Comparison
from analysis.work import Progress

_CASE_COLOUR, _CONTROL_COLOUR = 1, 0


@dataclass(frozen=True, eq=False)
class MarkerInGroups:
    name: str
    values: np.ndarray
    groups: Comparison
    cutoff: float | None
    test: Test

    @cached_property
    def sides(self) -> tuple[tuple[str, np.ndarray, int], ...]:
        """Each group's label, mask and colour."""
        case = self.groups.is_case
        return (self.groups.case, case, _CASE_COLOUR), (self.groups.control, ~case, _CONTROL_COLOUR)

    @cached_property
    def tested(self) -> GroupComparison:
        case = self.groups.is_case
        return compare_groups(self.values[case], self.values[~case], self.test)

    @property
    def test_words(self) -> str:
        return f"{TEST_NAMES[self.tested.test[0]]} {p_words(self.tested.p[0])}"

    def resampled(self, sign: int, seed: int, resamples: int, progress: Progress) -> Bootstrap:
        """The two means, their difference and the AUC of sign × the score."""
        order = self.groups.cohort.id_order
        values, case = self.values[order], self.groups.is_case[order]
        ranked = RankedScores(sign * values)

        def statistics(weights: np.ndarray) -> tuple[float, ...]:
            a, b = weights * case, weights * ~case
            first, second = (w @ values / w.sum() if w.any() else np.nan for w in (a, b))
            return first, second, first - second, ranked.auc(a, b)

        # A patient with a sample in each group is drawn with both, so group sizes cannot be fixed.
        strata = None if self.groups.patients_in_both else case
        patients = self.groups.cohort.patients[order]
        return bootstrap(
            statistics,
            len(case),
            seed,
            resamples,
            strata=strata,
            patients=patients,
            progress=progress,
        )

    def summary_table(self) -> Table:
        rows = []
        for label, members, _ in self.sides:
            x = pd.Series(self.values[members])
            reach = stdtrit(len(x) - 1, 0.975) * x.sem()
            rows.append(
                {"group": label, "n": len(x), "mean": x.mean(), "sd": x.std()}
                | {"low": x.mean() - reach, "high": x.mean() + reach}
                | {"median": x.median(), "min": x.min(), "max": x.max()}
            )
        note = "The interval is the t interval of the mean."
        return Table("summary", f"{self.name} in each group", pd.DataFrame(rows), note=note)

    def bootstrap_table(self, draws: Bootstrap, level: float) -> Table:
        wording = {
            "mean_case": f"Mean in {self.groups.case}",
            "mean_control": f"Mean in {self.groups.control}",
            "difference": "Difference of the means",
            "auc": "AUC",
        }
        rows = [{"metric": key} | vars(draws.interval(i, level)) for i, key in enumerate(wording)]
        columns = {end: Column(f"{100 * level:g}% {end}") for end in ("low", "high")}
        note = f"Percentiles of {len(draws.draws):,} resamples of the patients."
        return Table("bootstrap", "Bootstrap intervals", pd.DataFrame(rows), columns, note, wording)

    def test_table(self) -> Table:
        columns = {
            "statistic": Column("t or z"),
            "u": Column("U"),
            "p_normal_case": Column(f"Normality p, {self.groups.case}", "p"),
            "p_normal_control": Column(f"Normality p, {self.groups.control}", "p"),
            "p_equal_variance": Column("Equal-variance p", "p"),
        }
        names = ["test", "statistic", "df", "p", *list(columns)[1:]]
        frame = pd.DataFrame({name: getattr(self.tested, name) for name in names})
        return Table("test", "Test of the difference", frame, columns, wording=TEST_NAMES)

    def figures(self) -> tuple[Figure, ...]:
        return self._distribution(), self._histogram(), self._patients()

    def _cutoff_rule(self, on_x: bool = False) -> tuple[Rule, ...]:
        if self.cutoff is None:
            return ()
        return (Rule("x" if on_x else "y", self.cutoff, f"Cut-off {number_text(self.cutoff)}"),)

    def _distribution(self) -> Figure:
        labels, masks, colours = zip(*reversed(self.sides), strict=True)
        values = tuple(self.values[members] for members in masks)
        panel = Distribution(
            labels,
            values,
            Axis(self.name),
            self._cutoff_rule(),
            colours,
            annotation=self.test_words,
        )
        caption = "Each dot is a sample. Boxes show the median and quartiles, outlines the density."
        return Figure("distribution", f"{self.name} by group", (panel,), caption)

    def _histogram(self) -> Figure:
        count = int(np.clip(1.5 * len(self.values) ** 0.5, 6, 30))
        edges = np.histogram_bin_edges(self.values, count)
        width = edges[1] - edges[0]
        if self.cutoff is not None:  # No bar may straddle the cut-off.
            edges = np.append(edges[0] - width, edges) + (self.cutoff - edges[0]) % width
        bars = tuple(
            Bars(
                edges[:-1] + width * place,
                np.histogram(self.values[members], edges)[0],
                label,
                colour,
                width=0.42 * width,
            )
            for (label, members, colour), place in zip(self.sides, (0.71, 0.29), strict=True)
        )
        plot = Plot((*bars, *self._cutoff_rule(on_x=True)), Axis(self.name), Axis("Samples"))
        return Figure("histogram", f"Histogram of {self.name}", (plot,))

    def _patients(self) -> Figure:
        samples = self.groups.cohort.samples.to_numpy(dtype=str)
        place = np.argsort(np.lexsort((samples, self.values, self.groups.is_case))) + 1
        points = tuple(
            Points(
                place[mask], self.values[mask], label, colour, names=tuple(samples[mask].tolist())
            )
            for label, mask, colour in self.sides
        )
        x = Axis("Samples, by group and score")
        plot = Plot((*points, *self._cutoff_rule()), x, Axis(self.name), points_are="samples")
        return Figure("patients", f"{self.name} of each sample", (plot,))
