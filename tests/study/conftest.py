import numpy as np
import pandas as pd
import pytest

F1_GENES = ["FAM120AOS", "PDLIM4", "OCIAD2", "PCDH15", "MXI1"]

PLAN = """
seed = 1

[cohort.lab]
clinical = "clinical.tsv"
layers.rna = { file = "expression.tsv", scale = "linear", unit = "rsem-uq" }
endpoints.os = { time = "days", unit = "days", event = "status", event_value = "dead" }

[[step]]
id = "f1"
analysis = "score"
signature = "glioma-f1"

[[step]]
id = "adjusted"
analysis = "cox"
terms = ["f1.score", "age"]

[[step]]
id = "age"
analysis = "cox"
terms = ["age"]
"""


@pytest.fixture
def plan_file(tmp_path):
    """A plan beside its two files: 40 patients on the five genes of F1."""
    rng, folder = np.random.default_rng(5), tmp_path / "lab"
    folder.mkdir()
    samples = pd.Index([f"P{i:02}" for i in range(40)], name="sample")
    values = np.array([[800], [300], [300], [400], [1500]]) * rng.lognormal(0, 0.3, (5, 40))
    genes = pd.Index(F1_GENES, name="gene")
    pd.DataFrame(values, genes, samples).to_csv(folder / "expression.tsv", sep="\t")
    clinical = {
        "days": rng.integers(10, 2000, 40),
        "status": rng.choice(["dead", "alive"], 40, p=[0.7, 0.3]),
        "age": rng.integers(30, 80, 40),
    }
    pd.DataFrame(clinical, samples).to_csv(folder / "clinical.tsv", sep="\t")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    return folder / "plan.toml"
