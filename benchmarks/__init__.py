"""Measurements on real data sets. Run one as `python -m benchmarks.NAME SETS`; see docs/benchmarks.md."""

import os

# These make OpenBLAS use kernels for an older processor. It reads them once, when NumPy loads, and this
# file runs before any benchmark's imports. Child processes inherit the change.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
