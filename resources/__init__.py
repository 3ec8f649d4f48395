"""Files that ship with the program: gene names, gene sets, signatures, plans and the font."""

from pathlib import Path

FOLDER = Path(__file__).parent
