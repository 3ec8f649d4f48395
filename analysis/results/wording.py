"""How numbers and lists read: `_text` for a cell, `_words` for a sentence."""

import math
from collections.abc import Iterable, Sequence

from analysis.errors import listed


def number_text(value: float) -> str:
    """Three significant digits, and never fewer than the whole part."""
    size = abs(value)
    if math.isinf(value):
        text = "∞"
    elif size != 0 and not 1e-3 <= size < 1e9:
        text = _short_exponent(f"{size:.2e}")
    elif size >= 99.95 or size == int(size):
        text = f"{size:,.0f}"
    else:
        text = f"{size:#.3g}"
    return f"−{text}" if value < 0 else text


def signed_text(difference: float) -> str:
    """A difference in C or AUC: "+0.012"."""
    return f"{difference:+z.3f}".replace("-", "−")


def p_text(p: float) -> str:
    if p < 1e-300:
        return "<1e-300"
    return _short_exponent(f"{p:.1e}") if p < 0.001 else f"{p:#.2g}"


def p_words(p: float) -> str:
    """For a sentence: "p = 0.47"."""
    if math.isnan(p):
        return "p not available"
    return f"p < {p_text(p)[1:]}" if p < 1e-300 else f"p = {p_text(p)}"


def interval_words(estimate: float, low: float, high: float) -> str:
    """For a sentence: "1.07 (95% CI 1.04 to 1.10)"."""
    if math.isnan(low) or math.isnan(high):
        return number_text(estimate)
    return f"{number_text(estimate)} (95% CI {number_text(low)} to {number_text(high)})"


def and_words(names: Sequence[str]) -> str:
    """For a sentence: "age, grade and idh"."""
    if len(names) > 6:
        return listed(names, 5)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted_words(names: Iterable[str]) -> str:
    """For a sentence: "'screen' and 'lasso'"."""
    return and_words([f"'{name}'" for name in names])


def _short_exponent(text: str) -> str:
    return text.replace("e-0", "e-")
