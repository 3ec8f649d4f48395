"""Results computed a block of features at a time, put back together."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

import numpy as np

T = TypeVar("T")


def joined(parts: Sequence[T]) -> T:
    """Dataclasses of arrays with one entry a feature, end to end."""
    first: Any = parts[0]
    if not is_dataclass(first):
        return cast(T, np.concatenate(cast(Any, parts)))
    columns = {f.name: joined([getattr(part, f.name) for part in parts]) for f in fields(first)}
    return type(parts[0])(**columns)
