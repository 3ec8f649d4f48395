"""The example study. Every patient in it is simulated, from a seed and a published table."""

from pathlib import Path

import numpy as np
import pandas as pd

import resources
from analysis.data.gene_sets import built_in_sets
from analysis.data.genes import gene_table
from analysis.files import write_text
from analysis.study.study import Study
from analysis.work import derive_seed

_FOLDER = resources.FOLDER / "example"
_SEED = 2016
_COHORTS = {"discovery": ("SIM-D", 240), "validation": ("SIM-V", 160)}
# Planted modules: hallmark genes that move together. The first shortens survival.
_PROGRAMMES = ("HYPOXIA", "E2F_TARGETS", "COMPLEMENT", "GLYCOLYSIS", "MYOGENESIS")
_PROGRAMME_SIZE = 24
_NOISE_GENES = 250
_PROBES = 200


def example_study(folder: Path) -> Study:
    """Writes the simulated files and their plan into `folder`."""
    for name, (prefix, count) in _COHORTS.items():
        samples = pd.Index(
            [f"{prefix}{number:03}" for number in range(1, count + 1)], name="sample"
        )
        for kind, table in _cohort(
            samples, np.random.default_rng(derive_seed(_SEED, name))
        ).items():
            text = table.to_csv(sep="\t", float_format="%.6g", lineterminator="\n")
            write_text(folder / f"simulated_{name}_{kind}.tsv", text)
    write_text(folder / "plan.toml", (_FOLDER / "plan.toml").read_text(encoding="utf-8"))
    return Study.from_plan_file(folder / "plan.toml")


def _cohort(samples: pd.Index, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    count = len(samples)
    aggressive = rng.random(count) < 0.5
    severity = np.clip(aggressive + rng.normal(0, 0.2, count), -0.3, 1.3)
    subtype = rng.integers(3, size=count)
    programmes = rng.normal(size=(len(_PROGRAMMES), count))
    programmes[2:] += 3.0 * (subtype == np.arange(3)[:, None]) - 1
    age = np.clip(rng.normal(44 + 12 * aggressive, 12), 18, 88).round()
    risk = 1.9 * severity + 0.55 * programmes[0] + 0.02 * (age - 50)
    death, other_death = (
        3000 * (rng.exponential(size=count) * np.exp(-risk)) ** 0.8,
        rng.exponential(9000, count),
    )
    end = np.minimum.reduce([death, other_death, rng.uniform(400, 3600, count)])
    status = np.select([end == death, end == other_death], ["glioma", "other cause"], "alive")
    clinical = {
        "os_days": np.ceil(end),
        "vital_status": np.where(status == "alive", "alive", "dead"),
        "outcome": status,
        "age": age,
        "sex": rng.choice(["female", "male"], count),
        "idh": np.where(rng.random(count) < np.where(aggressive, 0.8, 0.2), "wild-type", "mutant"),
        "grade": np.array(["G2", "G3", "G4"])[
            np.digitize(severity + rng.normal(0, 0.4, count), [0.2, 0.8])
        ],
        "batch": rng.choice(["A", "B"], count),
    }
    rna = _glioma_genes(severity, rng) | _other_genes(programmes, rng)
    return {
        "clinical": pd.DataFrame(clinical, index=samples),
        "expression": pd.DataFrame(rna, index=samples).T.rename_axis("gene"),
        "methylation": pd.DataFrame(_probes(subtype, age, rng), index=samples).T.rename_axis(
            "probe"
        ),
    }


def _glioma_genes(severity: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Log-normal, with the long survivors' mean and SD at severity 0 and the short ones' at 1."""
    genes = {}
    for gene, *moments in pd.read_csv(_FOLDER / "glioma_genes.tsv", sep="\t").itertuples(
        index=False
    ):
        mean, sd = np.array(moments[::2]), np.array(moments[1::2])
        variance = np.log1p((sd / mean) ** 2)
        long, short = np.log(mean) - variance / 2
        noise = np.interp(severity, [0, 1], np.sqrt(variance)) * np.clip(
            rng.normal(size=len(severity)), -2.5, 2.5
        )
        genes[gene] = np.exp(long + (short - long) * severity + 0.85 * noise)
    return genes


def _other_genes(programmes: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    fixed = np.random.default_rng(_SEED)  # A gene has the same name and level in both cohorts.
    sets = _hallmark()
    taken = set(pd.read_csv(_FOLDER / "glioma_genes.tsv", sep="\t")["gene"])
    everything = sorted({gene for members in sets.values() for gene in members})
    pools = [sets[f"HALLMARK_{name}"] for name in _PROGRAMMES]
    sizes = [*[_PROGRAMME_SIZE] * len(pools), _NOISE_GENES]
    genes = {}
    for pool, size, signal in zip([*pools, everything], sizes, [*programmes, 0.0], strict=True):
        for gene in fixed.choice([g for g in pool if g not in taken], size, replace=False):
            noise = rng.normal(0, 0.45, programmes.shape[1])
            genes[str(gene)] = np.exp2(
                fixed.uniform(6, 11) + fixed.uniform(0.5, 0.8) * signal + noise
            )
        taken |= genes.keys()
    return genes


def _hallmark() -> dict[str, list[str]]:
    table = gene_table()
    symbols = dict(zip(map(str, table.entrez.tolist()), table.symbol, strict=True))
    sets = built_in_sets("hallmark").members
    return {name: [symbols[key] for key in keys if key in symbols] for name, keys in sets.items()}


def _probes(
    subtype: np.ndarray, age: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Beta values that follow the subtype or age, and say nothing more about survival."""
    fixed, probes = np.random.default_rng(_SEED), {}
    for number in range(_PROBES):
        signal = (
            fixed.normal(0, 0.7, 3)[subtype] if number < 60 else 0.03 * (age - 50) * (number < 90)
        )
        m_value = fixed.normal(0, 1.5) + signal + rng.normal(0, 0.6, len(age))
        probes[f"simulated_probe_{number + 1:03}"] = 1 / (1 + np.exp2(-m_value))
    return probes
