"""Studies without data, such as each paper's: a few questions, and then their steps."""

import re
import tomllib
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from pydantic import create_model

import resources
from analysis.options import UNSET, Options, Ref, option
from analysis.steps.frame.analysis import Step
from analysis.study.study import Study


class Question(Options):
    name: str
    label: str
    help: str = ""
    kind: Any
    of: str = ""
    many: bool = False
    optional: bool = False
    cohort: str = ""  # The question that names the cohort whose choices this one offers.

    def field(self) -> tuple[Any, Any]:
        types: dict[str, Any] = {"time": float, "genes": list[str] | str, "keep": dict[str, Any]}
        one: Any = Annotated[types.get(self.kind, str), Ref(self.kind, self.of)]
        if self.many:
            return list[one], option([] if self.optional else ..., self.label, self.help)
        return (
            (one | None, option(None, self.label, self.help))
            if self.optional
            else (one, option(..., self.label, self.help))
        )


class ReadyPlan(Options):
    title: str
    summary: str
    data: str = ""  # Which files to bring.
    group: Literal["task", "paper"] = "paper"
    order: int = 0
    ask: list[Question] = []
    step: list[dict[str, Any]]

    @cached_property
    def form(self) -> type[Options]:
        fields: dict[str, Any] = {question.name: question.field() for question in self.ask}
        return create_model("Answers", __base__=Options, **fields)

    def steps(self, answers: Options, study: Study) -> list[Step]:
        """With ids that the study does not have yet."""
        values = {f"${name}": value for name, value in answers.model_dump(mode="json").items()}
        ids = {entry["id"]: study.new_step_id(entry["id"]) for entry in self.step}
        steps = []
        for entry in self.step:
            own = {key: entry[key] for key in ("analysis", "title", "method") if key in entry}
            steps.append(Step.parse(_filled(entry, values, ids) | own))
        return steps


def _filled(value: Any, answers: dict[str, Any], ids: dict[str, str]) -> Any:
    """An unanswered question leaves its option out; a list answer is spliced into a list."""
    if isinstance(value, dict):
        pairs = ((answers.get(k, k), _filled(v, answers, ids)) for k, v in value.items())
        return {key: item for key, item in pairs if key and item not in UNSET}
    if isinstance(value, list):
        items = []
        for item in value:
            filled = _filled(item, answers, ids)
            items += filled if isinstance(item, str) and isinstance(filled, list) else [filled]
        return [item for item in items if item not in UNSET]
    if not isinstance(value, str):
        return value
    return (
        answers[value]
        if value in answers
        else re.sub(r"^[^.:]+", lambda m: ids.get(m[0], m[0]), value)
    )


@cache
def ready_plans() -> dict[str, ReadyPlan]:
    files = sorted((resources.FOLDER / "plans").glob("*.toml"))
    return {
        path.stem: ReadyPlan(**tomllib.loads(path.read_text(encoding="utf-8"))) for path in files
    }
