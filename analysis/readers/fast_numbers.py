"""The plain numbers in a block of text, each rounded exactly as Python's `float` rounds it.

Whatever is not certain is left unread, for `cells.Notation` to look at.
"""

import numpy as np

from analysis.readers.grid import UNREAD
from analysis.stats.jit import kernel

_POWERS = np.array([float(10**power) for power in range(23)])  # The exactly representable ones.
_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _A, _N, _E = b'\n "+-09ANe'
_LOWER_CASE = 32
_NO_MARK = -1


def parse_block(
    records: list[str], separator: str, mark: str, columns: np.ndarray, width: int, out: np.ndarray
) -> None:
    """Fill `out`, records × columns, which comes full of UNREAD."""
    text = np.frombuffer("\n".join([*records, ""]).encode("utf-8"), dtype=np.uint8)
    targets = np.full(width, -1, dtype=np.int64)
    targets[columns] = np.arange(len(columns))
    _parse(text, ord(separator), ord(mark) if mark not in separator else _NO_MARK, targets, out)


@kernel
def _halves(x: float) -> tuple[float, float]:
    scaled = 134217729.0 * x  # Veltkamp's split into two 26-bit parts.
    high = scaled - (scaled - x)
    return high, x - high


@kernel
def _long_fraction(digits: int, power: float) -> float:
    """digits / power for digits over 2^53, from the exact remainder (Dekker 1971)."""
    high = float(digits)
    quotient = high / power
    product = quotient * power
    q1, q2 = _halves(quotient)
    p1, p2 = _halves(power)
    excess = ((q1 * p1 - product) + q1 * p2 + q2 * p1) + q2 * p2
    step = (((high - product) - excess) + (digits - int(high))) / power
    nearer, further = quotient + step * (1 - 1e-9), quotient + step * (1 + 1e-9)
    return nearer if nearer == further else UNREAD


@kernel
def _parse(
    text: np.ndarray, separator: int, mark: int, targets: np.ndarray, out: np.ndarray
) -> None:
    # An unsigned position spares numba's test for negative indices. Each record ends in a newline.
    at, one = np.uint64(0), np.uint64(1)
    for row in range(out.shape[0]):
        column = 0
        while True:
            while text[at] == _SPACE:
                at += one
            quoted = text[at] == _QUOTE
            if quoted:
                at += one
            start = at
            negative = text[at] == _MINUS
            if negative:
                at += one
            first, digits, decimals, fits = at, 0, 0, True
            while _ZERO <= text[at] <= _NINE:
                fits &= digits < 9 * 10**17
                digits = 10 * digits + (int(text[at]) - _ZERO)
                at += one
            has_digits = at != first
            if text[at] == mark:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    fits &= digits < 9 * 10**17
                    digits = 10 * digits + (int(text[at]) - _ZERO)
                    decimals += 1
                    at += one
            if has_digits and text[at] | _LOWER_CASE == _E:
                at += one
                sign = -1 if text[at] == _MINUS else 1
                if text[at] == _MINUS or text[at] == _PLUS:
                    at += one
                first, exponent = at, 0
                while _ZERO <= text[at] <= _NINE and exponent < 1000:
                    exponent = 10 * exponent + (int(text[at]) - _ZERO)
                    at += one
                fits &= at != first
                decimals -= sign * exponent

            value = UNREAD
            if has_digits and fits and -22 <= decimals <= 22:
                if digits <= 2**53:  # One exact operation (Clinger 1990).
                    value = (
                        digits / _POWERS[decimals] if decimals >= 0 else digits * _POWERS[-decimals]
                    )
                elif decimals >= 0:
                    value = _long_fraction(digits, _POWERS[decimals])
                if negative and value != UNREAD:
                    value = -value
            elif at == start:
                value = np.nan
                if text[at] == _N and text[at + one] == _A:
                    at += one + one

            if quoted and text[at] == _QUOTE:
                quoted = False
                at += one
            if quoted or (text[at] != separator and text[at] != _NEWLINE):
                value = UNREAD
                was_quoted = quoted
                while text[at] != _NEWLINE and (quoted or text[at] != separator):
                    if was_quoted and text[at] == _QUOTE:
                        quoted = not quoted
                    at += one
            if column < len(targets) and targets[column] >= 0:
                out[row, targets[column]] = value
            column += 1
            at += one
            if text[at - one] == _NEWLINE:
                break
        if column != len(targets):
            for target in range(out.shape[1]):
                out[row, target] = UNREAD
