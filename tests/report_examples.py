"""Made-up Results that hold every kind of panel, with awkward names."""

import numpy as np
import pandas as pd

from analysis.results.figures import (
    GREY,
    Axis,
    Bars,
    Distribution,
    Figure,
    ForestPlot,
    ForestRow,
    HeatMap,
    Line,
    Nomogram,
    Plot,
    Points,
    Rule,
    Ruler,
    Strip,
    SurvivalCurve,
    SurvivalPlot,
)
from analysis.results.patients import (
    Check,
    Measurement,
    PatientPage,
    PatientPages,
    ReferenceGroup,
    SignatureCard,
)
from analysis.results.result import Outputs, Report, Result, Section
from analysis.results.tables import Column, Table

AWKWARD = (
    "=1+1",
    "#let x",
    "<b>",
    "$a_b$",
    "../x",
    "Пациент Ω-7",
    "患者一号",
    "bell\x07\ttab",
    "A_very_long_name_" * 12,
    "$\\frac{",
    "\U0001f9ec\u0e01",
)


def survival_plot(labels=("long", "short")):
    rng = np.random.default_rng(1)
    curves = []
    for colour, label in enumerate(labels):
        x = np.r_[0, np.sort(rng.uniform(0, 4000, 60))]
        y = np.exp(-x * (colour + 1) / 3000)
        line = Line(x, y, label, colour, y**1.3, y**0.7, steps=True)
        curves.append(SurvivalCurve(line, x[3::4], (1200, 310, 52, 9, 0)))
    times = (0, 1000, 2000, 3000, 4000)
    axes = Axis("Time (days)"), Axis("Overall survival")
    return SurvivalPlot(tuple(curves), times, *axes, annotation="Log-rank p = 3.0e-10")


def volcano(genes=2000):
    rng = np.random.default_rng(2)
    x = rng.normal(size=genes)
    y = np.abs(x) * rng.gamma(3, 0.5, genes)
    order = np.argsort(-y)
    top, rest = order[:100], order[100:]
    names = np.array([f"GENE{i}" for i in range(genes)])
    marks = (
        Points(x[rest], y[rest], "Other genes", GREY, names=tuple(names[rest])),
        Points(x[top], y[top], "q < 0.05", 1, names=tuple(names[top]), annotate=tuple(range(15))),
        Rule("y", float(y[top[-1]]), "False discovery rate of 5%"),
    )
    return Plot(marks, Axis("log2 fold change"), Axis("−log10 p"), points_are="genes")


def heat_map(rows=AWKWARD, columns=187):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(len(rows), columns)) + np.linspace(-1, 1, columns)
    values[0, :3] = np.nan
    strips = (
        Strip("IDH", np.r_[np.nan, rng.integers(0, 2, columns - 1)], ("Mutant", "WT")),
        Strip("Age", rng.uniform(20, 80, columns)),
    )
    samples = tuple(f"S{i}" for i in range(columns))
    return HeatMap(values, tuple(rows), samples, "z-score", True, (-3, 3), strips, Axis("Samples"))


def figures(genes=2000):
    rng = np.random.default_rng(4)
    grid = np.linspace(0, 1, 50)
    forest = ForestPlot(
        (
            ForestRow("Age, per year", 1.04, 1.02, 1.06, ("1.04 (1.02 to 1.06)", "3.1e-6")),
            ForestRow("IDH", heading=True),
            ForestRow("Mutant", cells=("reference", "")),
            ForestRow("WT", 6.1, 3.2, 11.9, ("6.10 (3.20 to 11.9)", "0.0021")),
            ForestRow(AWKWARD[8], 0.4, 0.0, np.inf, ("0.400 (0 to ∞)", "0.99")),
        ),
        Axis("Hazard ratio", log=True),
        headers=("Hazard ratio (95% CI)", "p"),
    )
    unit = Axis("Sensitivity", (-0.02, 1.02))
    roc = Plot((Rule("diagonal"), Line(grid, grid**0.3, "F1")), unit, unit, "ROC", "AUC 0.77", True)
    shaded = Points(*rng.normal(size=(2, 200)), "Age", shade=rng.uniform(20, 80, 200))
    counts = np.arange(len(AWKWARD), 0.0, -1)
    bars = Bars(np.arange(len(AWKWARD)), counts, horizontal=True)
    groups = Distribution(
        ("short", "long", AWKWARD[6]),
        (rng.normal(33, 4, 89), rng.normal(18, 3, 98), np.array([20.0])),
        Axis("Score"),
        (Rule("y", 25.2, "Cut-off 25.2"),),
    )
    rulers = (
        Ruler("Points", np.linspace(0, 1, 11), tuple(str(10 * i) for i in range(11))),
        Ruler("IDH", np.array([0, 0.03, 0.6]), ("Mutant", "Unknown", "WT")),
        Ruler("Survival at 365 days", 1 - grid[5::5] ** 3, tuple(f"0.{i}" for i in range(1, 10))),
    )
    small = HeatMap(
        rng.uniform(size=(3, 3)), AWKWARD[:3], AWKWARD[:3], "Overlap", False, show_values=True
    )
    return (
        Figure("survival", "Survival by class", (survival_plot(),), "Bands are 95% intervals."),
        Figure("forest", "Hazard ratios", (forest,)),
        Figure("volcano", "Volcano plot", (volcano(genes),)),
        Figure("pair", "Two panels", (roc, Plot((shaded,), Axis("PC1"), Axis("PC2"))), columns=2),
        Figure("bars", AWKWARD[3], (Plot((bars,), Axis("Folds"), Axis(categories=AWKWARD)),)),
        Figure("groups", "Scores by group", (groups,)),
        Figure("heat-map", "Genes by patients", (heat_map(),)),
        Figure("overlap", "Overlap", (small,)),
        Figure("nomogram", "Nomogram", (Nomogram(rulers),)),
        Figure("names", "Awkward names", (survival_plot(AWKWARD[5:9]),)),
    )


def gene_table(rows=100, columns=8):
    rng = np.random.default_rng(5)
    numbers = {f"value_{i}": rng.normal(size=rows) * 10.0 ** (i % 5) for i in range(columns)}
    frame = pd.DataFrame({"gene": [f"GENE{i}" for i in range(rows)], "p": rng.random(rows) ** 9})
    return Table(
        "genes", "Every gene", frame.join(pd.DataFrame(numbers)), note="Sorted as in the file."
    )


def name_table():
    frame = pd.DataFrame(
        {
            "sample": [*AWKWARD, "#N/A", "_x0041_", "007"],
            "score": [1 / 3, np.nan, np.inf, 1e-300, *range(len(AWKWARD) - 1)],
        }
    )
    return Table("scores", "=SUM(A1)", frame, {"score": Column("<i>Score</i>", missing="none")})


def patients(names=AWKWARD):
    grid = np.linspace(5, 50, 80)
    groups = tuple(
        ReferenceGroup(label, grid, np.exp(-0.5 * ((grid - mean) / 4) ** 2))
        for label, mean in (("Long survivors", 18), ("Short survivors", 33))
    )
    card = SignatureCard(
        "Glioma F1",
        "1",
        "ab12" * 16,
        "Five genes.",
        "Adults with glioma.",
        "Made up for a test.",
        ("In 187 patients: C 0.77 (95% CI 0.71 to 0.83).",),
        groups,
        25.2,
        "short: 25.2 and over; long: under 25.2",
    )
    checks = (Check("Every gene is present.", True), Check("The unit is known.", False))
    measured = tuple(Measurement(f"GENE{i}", 70.0 * i, 10, 300) for i in range(6))
    kinds = (
        (25.16, "long", "Like the long survivors.", "", True),
        (np.nan, "", "", "TBP is missing.", False),
        (31.0, "", "", "The values are TPM, so the cut-off does not apply.", False),
        (400.0, "short", "Like the short survivors.", "", False),
    )
    pages = tuple(
        PatientPage(name, *kinds[i % 4], checks, measured, (("Survival at 365 days", 0.814),))
        for i, name in enumerate(names)
    )
    return PatientPages(card, pages)


def report(drawn=(), simulated=True):
    flow = pd.DataFrame({"stage": ["In the files", "Analysed"], "n": [200, 187]})
    cohort = Result(
        "187 patients.", "", (Table("flow", "Patient flow", flow),), remark=(12,), title="Cohort"
    )
    step = Result(
        "The score of " + ", ".join(AWKWARD) + " separates survival.",
        "Made-up methods.",
        (name_table(), gene_table(columns=16), Table("empty", "Nothing", flow[:0])),
        tuple(drawn),
        notes=AWKWARD[:4],
        references=("remark",),
        outputs=Outputs(signature={"name": "Ω"}),
        patients=patients(AWKWARD[:5]),
        remark=(15,),
        title="#let x = <b>",
        settings=(("Marker", "$a_b$"),),
    )
    sections = (Section("cohort", cohort),), (Section("f1", step, seed=77),)
    inputs = {"../x.tsv": "0f" * 32}
    return Report(
        "A *study* of $x$", simulated, "2027-01-02", *sections, 1, {"Prognomics": "0.1"}, inputs
    )
