"""Regenerate the pictures in docs/images from the simulated example.

python packaging/screenshots.py
"""

import io
import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs" / "images"
sys.path.insert(0, str(ROOT))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def main() -> None:
    from gui import app
    from tests.gui.user import User

    window = app.start()
    window.set_theme("light")
    window.resize(1280, 760)
    user = User(window)

    def take(name: str) -> None:
        user.wait(drawing=True)
        user.pause(0.05)
        user.pause()
        _save(window, IMAGES / f"{name}.png")

    take("start")
    user.click("Try the example")
    page = user.wizard.analyse
    page.show_step("curves")
    take("result")
    page.show_step("lasso")
    user.click("Change options")
    take("options")
    window.set_theme("dark")
    page.show_step("cut")
    user.open_tab(user.pane.view, "Explore")
    take("explore")
    user.quit()


def _save(window, path: Path) -> None:
    """With 256 colours, which makes the file a third of the size."""
    from PIL import Image
    from PySide6.QtCore import QBuffer

    stream = QBuffer()
    window.grab().save(stream, "PNG")
    picture = Image.open(io.BytesIO(stream.data().data())).convert("RGB")
    path.parent.mkdir(exist_ok=True)
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["PROGNOMICS_HOME"] = home  # No real project shows under Recent.
        main()
