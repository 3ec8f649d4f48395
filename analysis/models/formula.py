"""Formulas are parsed into a list of operations and never executed as code."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from analysis.data.genes import identify
from analysis.errors import InputError

LONGEST = 20_000
_DEEPEST = 60

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ln": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_OPERATIONS = _FUNCTIONS | {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negate": np.negative,
}
_TYPESET = str.maketrans("−–×·⋅÷[]", "--***/()")
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[A-Za-z_][A-Za-z0-9_.]*(?:-[A-Za-z0-9_.]+){0,5}) | "(?P<quoted>[^"]+)"
      | (?P<sign>\*\*|[-+*/^(),]) | (?P<space>\s+)""",
    re.VERBOSE,
)


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


class _Apply(NamedTuple):
    operation: str
    arguments: int


@dataclass(frozen=True)
class Expression:
    """Numbers, names and operations in postfix order."""

    program: tuple[float | str | _Apply, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(item for item in self.program if isinstance(item, str)))

    def evaluate(
        self, values: Mapping[str, np.ndarray], rows: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The value for each row, NaN where any part is undefined, and the reason for each NaN."""
        stack: list[Any] = []
        reasons = np.full(rows, "", dtype=object)
        for item in self.program:
            if not isinstance(item, _Apply):
                stack.append(np.ascontiguousarray(values[item]) if isinstance(item, str) else item)
                continue
            arguments, stack = stack[-item.arguments :], stack[: -item.arguments]
            with np.errstate(all="ignore"):
                stack.append(_OPERATIONS[item.operation](*arguments))
            if not np.isfinite(stack[-1]).all():
                reasons[~np.isfinite(stack[-1]) & (reasons == "")] = _why(item.operation)
        return np.where(reasons == "", stack[0], np.nan), reasons


def _why(operation: str) -> str:
    if operation in ("ln", "log2", "log10"):
        return "it takes the logarithm of zero or of a negative number"
    reasons = {
        "/": "it divides by zero",
        "sqrt": "it takes the square root of a negative number",
        "^": "one of its powers has no finite value",
    }
    return reasons.get(operation, "a value in it is too large")


def parse_formula(text: str, known: Collection[str] | None = None) -> Expression:
    """`HPN-AS1` is one name if it is `known` or, with no such list, a gene; else a subtraction.

    Any name at all can be written in double quotes.
    """
    if len(text) > LONGEST:
        raise InputError(f"A formula can have up to {LONGEST:,} characters.")
    return _Parser(list(_tokens(text, known))).formula()


def written(name: str) -> str:
    """A feature's name as a formula has to spell it."""
    return (
        name
        if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name.lower() not in _FUNCTIONS
        else f'"{name}"'
    )


def _tokens(text: str, known: Collection[str] | None) -> Iterator[_Token]:
    at, plain = 0, text.translate(_TYPESET)
    while at < len(text):
        found = _TOKEN.match(plain, at)
        if found is None or found.lastgroup is None:
            hint = " Write a power as x^2." if text[at] in "²³" else ""
            raise InputError(f"The formula cannot have '{text[at]}' (character {at + 1}).{hint}")
        kind, word = found.lastgroup, found[0]
        if kind == "name":
            word = _one_name(word, known)
        if kind == "quoted":
            yield _Token(kind, text[at + 1 : found.end() - 1], at)
        elif kind != "space":
            yield _Token(kind, "^" if word == "**" else word, at)
        at += len(word)
    yield _Token("end", "", at)


def _one_name(run: str, known: Collection[str] | None) -> str:
    """The longest start of a hyphenated run that is a name."""
    parts = run.split("-")
    starts = ["-".join(parts[:count]) for count in range(len(parts), 0, -1)]
    if len(starts) == 1 or known is not None:
        return next((start for start in starts if start in (known or ())), parts[0])
    if re.match(r"(hsa-)?(mir|let)-", run, re.IGNORECASE):
        return run
    # An approved symbol beats an alias, so `TP53-1` subtracts even if some gene was once called so.
    identities = identify(starts)
    genes = np.flatnonzero(identities.entrez)
    return starts[genes[identities.rank[genes].argmin()]] if genes.size else parts[0]


class _Parser:
    """Recursive descent. A power binds tighter than a sign, and groups from the right."""

    def __init__(self, tokens: list[_Token]) -> None:
        self._tokens = tokens[::-1]
        self._program: list[float | str | _Apply] = []
        self._depth = 0

    def formula(self) -> Expression:
        self._sum()
        if self._tokens[-1].kind != "end":
            raise self._expected("an operator such as * or +")
        return Expression(tuple(self._program))

    def _take(self, *signs: str) -> str | None:
        token = self._tokens[-1]
        return self._tokens.pop().text if token.kind == "sign" and token.text in signs else None

    def _expected(self, what: str) -> InputError:
        token = self._tokens[-1]
        place = (
            "at its end"
            if token.kind == "end"
            else f"before '{token.text[:40]}' (character {token.at + 1})"
        )
        return InputError(f"The formula needs {what} {place}.")

    def _sum(self) -> None:
        self._product()
        while sign := self._take("+", "-"):
            self._product()
            self._program.append(_Apply(sign, 2))

    def _product(self) -> None:
        self._signed()
        while sign := self._take("*", "/"):
            self._signed()
            self._program.append(_Apply(sign, 2))

    def _signed(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise InputError(f"The formula is nested more than {_DEEPEST} deep.")
        if sign := self._take("+", "-"):
            self._signed()
            self._program += [_Apply("negate", 1)] if sign == "-" else []
        else:
            self._atom()
            if self._take("^"):
                self._signed()
                self._program.append(_Apply("^", 2))
        self._depth -= 1

    def _atom(self) -> None:
        if self._take("("):
            self._sum()
            return self._close()
        if self._tokens[-1].kind in ("sign", "end"):
            raise self._expected("a number, a gene or a bracket")
        token = self._tokens.pop()
        if token.kind == "name" and self._take("("):
            return self._call(token.text.lower())
        if token.kind == "number" and not np.isfinite(float(token.text)):
            raise InputError(f"The number at character {token.at + 1} of the formula is too large.")
        return self._program.append(float(token.text) if token.kind == "number" else token.text)

    def _call(self, function: str) -> None:
        if function not in _FUNCTIONS:
            raise InputError(
                f"'{function[:40]}' is not a function. Formulas can use {', '.join(_FUNCTIONS)}."
            )
        count = 1
        self._sum()
        while self._take(","):
            self._sum()
            count += 1
        self._close()
        if (count > 1) != (several := function in ("min", "max")):
            wanted = "two or more values" if several else "one value"
            raise InputError(f"{function}() takes {wanted}. Write decimals with a point.")
        self._program.append(_Apply(function, count))

    def _close(self) -> None:
        if not self._take(")"):
            raise self._expected("a closing bracket")
