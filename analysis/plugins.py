"""Packages in which each module adds one named thing: an analysis, a model or a transform."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from analysis.errors import unknown


@cache
def names_in(package: str) -> tuple[str, ...]:
    """`kaplan_meier.py` is named `kaplan-meier`."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return tuple(module.name.replace("_", "-") for module in modules if not module.ispkg)


def load(package: str, name: str, what: str) -> ModuleType:
    """Imports only the module asked for, and only one that the package holds."""
    if name not in names_in(package):
        raise unknown(what, name, names_in(package))
    return importlib.import_module(f"{package}.{name.replace('-', '_')}")
