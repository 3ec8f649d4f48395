"""On Linux, Qt aborts with no useful message when a system library or the display is missing."""

import ctypes
import os
import sys

# Each library with its Debian or Ubuntu package, and its Fedora or RHEL package.
_ALWAYS = {
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
}


def startup_problem() -> str | None:
    """What keeps the window from opening, with its remedy."""
    usual = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    platform = os.environ.get("QT_QPA_PLATFORM") or usual
    if problem := missing_libraries(platform):
        return problem
    if sys.platform == "linux" and platform == "xcb" and not os.environ.get("DISPLAY"):
        return "there is no display for the window. For the commands, see: prognomics --help"
    return None


def missing_libraries(platform: str) -> str | None:
    needed = _ALWAYS | (_FOR_X11 if platform == "xcb" else {}) if sys.platform == "linux" else {}
    missing = [packages for library, packages in needed.items() if not _loads(library)]
    if not missing:
        return None
    debian, fedora = (" ".join(dict.fromkeys(names)) for names in zip(*missing, strict=True))
    return (
        "the window needs system libraries that are not installed.\n"
        f"  Debian or Ubuntu: sudo apt install {debian}\n"
        f"  Fedora or RHEL:   sudo dnf install {fedora}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
