import os

from hypothesis import settings

import analysis  # noqa: F401  (fixes the BLAS thread count before numpy loads)
import gui  # noqa: F401  (sets up PySide before it loads)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
