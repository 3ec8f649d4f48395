"""A plan's `[cohort.<name>]` table."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, field_serializer, model_validator

from analysis.data.derived import DerivedSpec
from analysis.data.endpoints import EndpointSpec
from analysis.data.scales import Scale
from analysis.options import CohortRef, Keep, Options, VariableRef, option
from analysis.readers.spec import MatrixFile, TableFile


class LayerSpec(MatrixFile):
    scale: Scale | None = option(None, "Scale", "What the numbers are.")
    unit: str | None = option(None, "Unit", "Such as rsem-uq, tpm, fpkm or array.")

    @property
    def reading(self) -> MatrixFile:
        """The options that decide what is read from the file."""
        return MatrixFile(**{name: getattr(self, name) for name in MatrixFile.model_fields})


def _as_files(value: Any) -> Any:
    files = value if isinstance(value, list) else [value]
    return [{"file": item} if isinstance(item, str) else item for item in files]


class CohortSpec(Options):
    layers: dict[str, LayerSpec] = option({}, "Layers")
    clinical: Annotated[list[TableFile], BeforeValidator(_as_files)] = option([], "Clinical tables")
    pool: list[CohortRef] = option([], "Pool", "Earlier cohorts to put together, instead of files.")
    patient: VariableRef | None = option(
        None, "Patient column", "Says whose sample each is, where a patient has several.", rare=True
    )
    independent: bool = option(
        False,
        "Unrelated patients",
        "The same ID in another cohort is another person.",
        rare=True,
    )
    derived: dict[str, DerivedSpec] = option({}, "Derived variables")
    keep: Keep = option({}, "Patients", "Use only these patients in the whole study.")
    endpoints: dict[str, EndpointSpec] = option({}, "Endpoints")

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.pool and (self.layers or self.clinical or self.endpoints):
            raise ValueError("a pooled cohort takes its files and endpoints from its parts")
        if self.pool and self.independent:
            raise ValueError("a pooled cohort has the patients of its parts, so is not independent")
        if not (self.pool or self.layers or self.clinical):
            raise ValueError("a cohort needs 'layers', 'clinical' or 'pool'")
        if any(":" in name or not name for name in self.layers):
            raise ValueError("a layer needs a name with no colon")
        return self

    @field_serializer("clinical", mode="wrap")
    def _briefly(self, files: list[TableFile], dump: Any) -> Any:
        tables = [table["file"] if len(table) == 1 else table for table in dump(files)]
        return tables[0] if len(tables) == 1 else tables

    @property
    def files(self) -> list[TableFile]:
        return [*(layer.reading for layer in self.layers.values()), *self.clinical]
