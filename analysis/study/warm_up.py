"""Compiling the kernels before the first analysis needs them."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import resources
from analysis import __version__
from analysis.installation import IS_BUNDLE, cache_folder
from analysis.study.sources import digest
from analysis.work import Progress


def warm_up(progress: Progress) -> None:
    """Once for each installation, in a process of its own: the compiler would stall the window."""
    marker = (
        cache_folder()
        / f"compiled-{digest(__version__, sys.executable, str(resources.FOLDER))[:16]}"
    )
    with suppress(OSError):  # With no writable cache, each kernel compiles when it is first used.
        if not marker.exists():
            marker.parent.mkdir(parents=True, exist_ok=True)
            if _compiled_elsewhere(progress):
                marker.touch()
    progress.check()
    import_module("lifelines")  # Or the first survival curve would wait two seconds for it.


def _compiled_elsewhere(progress: Progress) -> bool:
    script = [] if IS_BUNDLE else [str(Path(resources.FOLDER.parent, "main.py"))]
    quiet = subprocess.DEVNULL
    flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    command = [sys.executable, *script, "warm-up"]
    # A killed child cannot remove its own temporary files.
    with (
        tempfile.TemporaryDirectory(prefix="prognomics-", ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            command,
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            creationflags=flags,
            env=os.environ | {"TMPDIR": scratch},
        ) as child,
    ):
        try:
            while child.poll() is None:
                progress.check()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.1)
        finally:
            child.kill()
    return child.returncode == 0


def compile_kernels() -> None:
    """The `warm-up` command. The known answers and the example between them call every kernel."""
    import psutil

    from analysis.study.example import example_study
    from analysis.study.known_answers import FAMILIES

    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    for answers in FAMILIES.values():
        list(answers())
    with tempfile.TemporaryDirectory(prefix="prognomics-") as scratch:
        example_study(Path(scratch)).run(Progress())
