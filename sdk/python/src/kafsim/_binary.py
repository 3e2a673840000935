from __future__ import annotations

import csv
import os
from functools import cache
from pathlib import Path

from ._errors import KafsimError


def binary() -> str:
    """Return the path of the kafsim program: KAFSIM_BIN, or else the one installed with this package."""
    given = os.environ.get("KAFSIM_BIN")
    if not given:
        return _installed()
    return os.path.abspath(given) if os.path.dirname(given) else given  # a bare name is looked up on the PATH


@cache
def _installed() -> str:
    """Look where the installer says that it put the script. The PATH may have another version, or none."""
    name = "kafsim.exe" if os.name == "nt" else "kafsim"
    site = Path(__file__).parent.parent
    paths = [site / "bin" / name]  # pip install --target records a wrong path
    for record in site.glob("kafsim-*.dist-info/RECORD"):
        rows = csv.reader(record.read_text(encoding="utf-8").splitlines())
        paths += [site / row[0] for row in rows if row and Path(row[0]).name == name]
    for path in paths:
        if path.is_file():
            return str(path.resolve())
    raise KafsimError(f"the package in {site} has no kafsim program: install it from a wheel, or set KAFSIM_BIN")
