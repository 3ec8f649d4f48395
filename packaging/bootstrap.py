"""Set up Prognomics in .venv, given only Python, and run it.

python packaging/bootstrap.py              open the window
python packaging/bootstrap.py test [...]   run the tests; the rest goes to pytest
python packaging/bootstrap.py COMMAND ...  any command, such as demo --out DIR
"""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
PINS = ROOT / "packaging" / "constraints.txt"


def install(extra: str) -> None:
    """Does nothing if this was installed from the same pins before."""
    wanted = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extra}"
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print("Setting up Prognomics. This takes a few minutes, once.", flush=True)
    if not any(ENVIRONMENT.glob("installed*")):
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run(
        [*pip, "--constraint", PINS.name, "--editable", f"..{extra}"], cwd=PINS.parent, check=True
    )
    stamp.write_text(wanted, encoding="utf-8")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Prognomics needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    try:
        install("[test]" if testing else "")
    except subprocess.CalledProcessError:
        sys.exit("Setting up failed; the reason is above. With no network, see docs/install.md.")
    if testing:
        return subprocess.call(
            [str(PYTHON), "-m", "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT
        )
    return subprocess.call([str(PYTHON), str(ROOT / "main.py"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
