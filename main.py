"""Prognomics: a command if one is given, and otherwise the window."""

import gc
import sys
from pathlib import Path

from analysis.installation import use_the_users_cache
from analysis.study import cli


def main() -> int:
    use_the_users_cache()
    arguments = sys.argv[1:]
    if len(arguments) > 1 or (arguments and _is_command(arguments[0])):
        gc.set_threshold(20_000)  # Collections took a tenth of a short command's time.
        return cli.main(arguments)
    from gui.system_libraries import startup_problem

    if problem := startup_problem():
        print(f"prognomics: {problem}", file=sys.stderr)
        return 2
    from gui.app import run

    return run(Path(arguments[0]) if arguments else None)


def _is_command(word: str) -> bool:
    """A mistyped command gets the usage, not a window that cannot find its project."""
    return (
        word in cli.COMMANDS
        or word.startswith("-")
        or not (Path(word).suffix or Path(word).exists())
    )


if __name__ == "__main__":
    sys.exit(main())
