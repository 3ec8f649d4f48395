"""Text in figures: which fonts can show it, how wide it is, and how to make it fit."""

from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags

from analysis.report.look import FONT, FONT_FILES, plain

# Ships with matplotlib and has a placeholder for every character. Named, it draws with no warning.
_LAST_RESORT = "Last Resort High-Efficiency"

for _file in FONT_FILES:
    fontManager.addfont(_file)


def families(text: str) -> list[str]:
    """Our font, then those of this computer that hold the characters which it lacks."""
    others = () if text.isascii() else sorted({_family_of(letter) for letter in text} - {FONT})
    return [FONT, *sorted(others, key=_LAST_RESORT.__eq__), "sans-serif"]


def weight(text: str, bold: bool) -> str:
    """Other scripts stay regular: their fonts often have no bold, and matplotlib logs that."""
    return "bold" if bold and all(_family_of(letter) == FONT for letter in text) else "normal"


@cache
def _family_of(letter: str) -> str:
    if letter.isascii():
        return FONT
    return next((name for name in _candidates() if ord(letter) in _letters(name)), _LAST_RESORT)


@cache
def _candidates() -> list[str]:
    regular = {
        entry.name
        for entry in fontManager.ttflist
        if entry.weight == 400
        and entry.style == "normal"
        and not any(word in entry.name for word in ("Emoji", "Last Resort", "LastResort"))
    }
    return [FONT, *sorted(regular - {FONT}, key=lambda name: ("Sans" not in name, name))]


@cache
def _letters(family: str) -> frozenset[int]:
    try:
        return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
    except (OSError, RuntimeError):  # A damaged font on the user's computer.
        return frozenset()


@cache
def _advance(letter: str, bold: bool) -> float:
    """In units of the font size."""
    family = _family_of(letter)
    if family == _LAST_RESORT:
        return 1.2
    font = get_font(
        FONT_FILES[bold] if family == FONT else findfont(FontProperties(family=[family]))
    )
    font.set_size(100, 72)
    return font.load_char(ord(letter), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def width(text: str, size: float, bold: bool = False) -> float:
    """In points."""
    return size * sum(_advance(letter, bold) for letter in plain(text))


def shortened(text: str, room: float, size: float, bold: bool = False) -> str:
    """Cut in the middle, since names often differ only in how they end."""
    text = plain(text)
    if width(text, size, bold) <= room + 0.01:
        return text
    for keep in range(min(len(text) - 1, int(4 * room / size)), 0, -1):
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
        if width(short, size, bold) <= room:
            return short
    return "…"


def wrapped(text: str, room: float, size: float, bold: bool = False, most: int = 3) -> list[str]:
    """At most `most` lines that each fit in `room`."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        lines.append("")
        for word in plain(paragraph).split():
            longer = f"{lines[-1]} {word}".lstrip()
            if not lines[-1] or width(longer, size, bold) <= room + 0.01:
                lines[-1] = longer
            else:
                lines.append(word)
    if len(lines) > most:
        lines[most - 1 :] = [" ".join(lines[most - 1 :])]
    return [shortened(line, room, size, bold) for line in lines]
