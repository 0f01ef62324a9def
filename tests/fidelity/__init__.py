"""Files as other programs make them, and what becomes of them in the product's hands."""

import os
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libremodular-dev"

# `install_libraries` in scripts/lib.sh fills this folder, and says why it comes last.
sys.path.append(str(CACHE / "libraries"))
