"""What a document is made of. The PDF and the Word report set the same list of these."""

from dataclasses import dataclass
from typing import Literal

TEXT_WIDTH = 482.0  # In points: A4 with margins of 20 mm.
TALLEST_PICTURE = 600.0  # Leaves room for the caption.


@dataclass(frozen=True)
class Title:
    text: str
    subtitle: str


@dataclass(frozen=True)
class Heading:
    number: str
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # Its first words, in bold.
    look: Literal["body", "finding", "small"] = "body"


@dataclass(frozen=True)
class Entry:
    """A line of the summary, which points to the heading with the same number."""

    number: str
    title: str
    text: str


@dataclass(frozen=True)
class Items:
    items: tuple[str, ...]
    numbered: bool = False


@dataclass(frozen=True)
class Picture:
    label: str
    caption: str
    svg: str
    png: bytes
    width: float  # In points, like `height` and `crop`.
    height: float
    crop: float  # Cut off the top.


@dataclass(frozen=True)
class Grid:
    label: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    widths: tuple[float, ...]  # In points, padding included.
    numeric: tuple[bool, ...]
    size: float  # Of the font.
    note: str = ""


Element = Title | Heading | Paragraph | Entry | Items | Picture | Grid
