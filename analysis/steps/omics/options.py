"""The options that the multi-omic analyses share."""

from typing import Self

from pydantic import model_validator

from analysis.options import LayerRef, Time, VariableRef, option
from analysis.results.wording import and_words
from analysis.steps.frame.analysis import SurvivalOptions

RESIDUAL = "residual"


class OmicOptions(SurvivalOptions):
    layers: list[LayerRef] = option(
        ..., "Layers", "Patients need to have been measured in all of them.", min_length=1
    )
    covariates: list[VariableRef] = option(
        [], "Clinical variables", "What is known at diagnosis, such as age and grade."
    )
    treatments: list[VariableRef] = option(
        [], "Treatments", "Clinical variables decided after diagnosis. They need a landmark time."
    )
    landmark: Time | None = option(
        None,
        "Landmark time",
        "A time by which the treatments had started. Only patients still followed then are used, "
        "and their time counts from it.",
    )

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if len(set(self.layers)) < len(self.layers):
            raise ValueError("a layer is named twice")
        if RESIDUAL in self.layers:
            raise ValueError(f"'{RESIDUAL}' names a row of the results. Rename that layer")
        if self.treatments and self.landmark is None:
            raise ValueError(
                f"a patient has to live long enough to be given {and_words(self.treatments)}, "
                "which makes any treatment look protective. Set 'landmark' to a time by which "
                "treatment had started"
            )
        return self

    @property
    def clinical(self) -> list[str]:
        return list(dict.fromkeys([*self.covariates, *self.treatments]))
