"""Numbers as people type them."""

import math
import re

_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def typed_number(text: str) -> float | None:
    """With a decimal point or comma. None for anything else, and for the ambiguous 1,825."""
    text = text.strip().replace("−", "-")
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
