"""Build the bundle for this system into dist/: an archive and its checksum."""

import hashlib
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from licences import third_party_licences

ROOT = Path(__file__).resolve().parents[1]
WORK, DIST = ROOT / "build", ROOT / "dist"
ICON = ROOT / "resources" / "icons" / "prognomics.svg"
sys.path.insert(0, str(ROOT))


def main() -> None:
    from analysis import __version__
    from gui.system_libraries import missing_libraries

    # PyInstaller would only warn, and the bundle would lack them.
    if problem := missing_libraries("xcb"):
        sys.exit(f"To be bundled, {problem}")
    shutil.rmtree(WORK, ignore_errors=True)
    WORK.mkdir()
    draw_icon(WORK / "icon.png")
    recipe = ROOT / "packaging" / "prognomics.spec"
    places = ["--workpath", str(WORK), "--distpath", str(WORK / "out")]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", "--log-level=WARN", *places, str(recipe)], check=True
    )
    folder = WORK / "out" / "prognomics"
    if sys.platform == "darwin":
        shutil.rmtree(folder)
        folder.mkdir()
        shutil.move(WORK / "out" / "Prognomics.app", folder)
    add_documents(folder)
    archive = pack(
        folder, f"prognomics-{__version__}-{platform.system()}-{platform.machine()}".lower()
    )
    with archive.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{checksum}  {archive.name}\n".encode())
    print(f"{archive} ({archive.stat().st_size / 1e6:.0f} MB)")


def draw_icon(path: Path) -> None:
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    reader.setScaledSize(QSize(512, 512))
    if not reader.read().save(str(path)):
        sys.exit(f"Could not draw the icon: {reader.errorString()}")


def add_documents(folder: Path) -> None:
    shutil.copy(ROOT / "LICENSE", folder / "LICENSE.txt")
    shutil.copy(ROOT / "docs" / "install.md", folder / "README.txt")
    notices = third_party_licences(ROOT, WORK / "prognomics" / "COLLECT-00.toc")
    (folder / "THIRD-PARTY-LICENCES.txt").write_text(notices, encoding="utf-8")
    if sys.platform == "linux":
        for path in (ICON, *(ROOT / "packaging" / "linux").iterdir()):
            shutil.copy(path, folder)


def pack(folder: Path, name: str) -> Path:
    DIST.mkdir(exist_ok=True)
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(DIST / name), "zip", folder.parent, folder.name))
    with tarfile.open(path := DIST / f"{name}.tar.xz", "w:xz", preset=3) as archive:
        archive.add(folder, folder.name)
    return path


if __name__ == "__main__":
    main()
