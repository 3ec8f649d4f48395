"""What the window remembers between runs, and where it keeps the user's own files."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

MOST_RECENT = 8


def data_folder() -> Path:
    """Holds the settings, the log, the signature library and studies that have no place yet."""
    if chosen := os.environ.get("PROGNOMICS_HOME"):
        return Path(chosen)
    shared = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(shared, "Prognomics")


def stored() -> QSettings:
    return QSettings(str(data_folder() / "settings.ini"), QSettings.Format.IniFormat)


def recent_projects() -> list[Path]:
    names = stored().value("recent", [], list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember_project(path: Path, instead_of: Path | None = None) -> None:
    others = [other for other in recent_projects() if other not in (path, instead_of)]
    stored().setValue("recent", [str(one) for one in [path, *others][:MOST_RECENT]])


def forget_project(path: Path) -> None:
    stored().setValue("recent", [str(one) for one in recent_projects() if one != path])
