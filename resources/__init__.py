"""Files that ship with the program: gene names, gene sets, signatures, plans and the font."""

from pathlib import Path

FOLDER = Path(__file__).parent


def manual() -> Path:
    """The pages of docs/: packaged under resources, or beside it in a checkout."""
    packaged = FOLDER / "manual"
    return packaged if packaged.is_dir() else FOLDER.parent / "docs"
