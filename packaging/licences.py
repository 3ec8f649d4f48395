"""The licence texts of everything that goes into a bundle."""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)[^/]*$|/licenses/", re.IGNORECASE)
_QT = (
    "Qt and PySide6 are used under the LGPL, version 3. They are separate, unchanged shared "
    "libraries in this folder, and you may replace them. Their source is published by The Qt "
    "Company."
)
_COMMON = Path("/usr/share/common-licenses")


def third_party_licences(root: Path, contents: Path) -> str:
    """`contents` is PyInstaller's list of the bundled files."""
    files = [
        Path(source) for _, source, _ in ast.literal_eval(contents.read_text(encoding="utf-8"))[0]
    ]
    modules = ast.literal_eval(contents.with_name("PYZ-00.toc").read_text(encoding="utf-8"))[1]
    owners = metadata.packages_distributions()
    names = {owner for module, _, _ in modules for owner in owners.get(module.split(".")[0], ())}
    python = (
        Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)
    )
    parts = {
        "Data and fonts": [
            root / "resources" / "SOURCES.md",
            root / "resources" / "fonts" / "LICENSE.txt",
        ],
        "Python": [path for path in python if path.is_file()],
        **{
            f"System library {package}": [Path("/usr/share/doc", package, "copyright")]
            for package in _debian_packages(files)
        },
        "Licences that others refer to": [
            _COMMON / name
            for name in ("LGPL-3", "GPL-3", "LGPL-2.1", "Apache-2.0")
            if _COMMON.is_dir()
        ],
    }
    sections = [_QT, *map(_of_distribution, sorted(names - {"prognomics"}, key=str.casefold))]
    sections += [_section(title, paths) for title, paths in parts.items() if paths]
    return f"\n\n{'=' * 80}\n".join(sections)


def _of_distribution(name: str) -> str:
    package = metadata.distribution(name)
    paths = [
        Path(str(file.locate()))
        for file in package.files or ()
        if _LICENCE_FILE.search(file.as_posix()) and file.suffix not in (".py", ".pyc")
    ]
    stated = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
    return _section(f"{name} {package.version}: {stated.partition(chr(10))[0]}", paths)


def _section(title: str, paths: list[Path]) -> str:
    texts = (path.read_text(encoding="utf-8", errors="replace") for path in paths if path.is_file())
    return "\n\n".join([title, *texts])


def _debian_packages(files: list[Path]) -> list[str]:
    system = [
        f"*/{path.name}"
        for path in files
        if path.parts[1:2] == ("lib",) or path.parts[1:3] == ("usr", "lib")
    ]
    if not system or not shutil.which("dpkg"):
        return []
    found = subprocess.run(["dpkg", "--search", *system], capture_output=True, encoding="utf-8")
    return sorted(
        {line.split(":")[0] for line in found.stdout.splitlines() if "diversion" not in line}
    )
