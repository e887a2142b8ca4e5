"""Measurements on real data sets. Run one as `python -m benchmarks.NAME SETS`; see docs/results.md."""

import os
import sys

# These make OpenBLAS use kernels for an older processor. It reads them once, when NumPy loads, and this
# file runs before any benchmark's imports. Child processes inherit the change.
if "numpy" not in sys.modules:  # else they would round otherwise than this process
    for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(_name, None)
