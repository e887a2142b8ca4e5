"""Machines that are not like a developer's: nothing to write to, a library missing, other threads about."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import whyrec

PACKAGE = Path(whyrec.__file__).parent
PARTNERS = Path(__file__).parent / "model" / "formats" / "1-partners.whyrec"
LOOP = """
from whyrec.runtime.kernels import kernel

@kernel()
def total(count):
    return sum(range(count))
"""


def python(*arguments, folder, **variables):
    kept = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=kept | variables, capture_output=True, text=True, timeout=90
    )


@pytest.mark.slow
@pytest.mark.parametrize("is_writable", [True, False])
def test_a_kernel_runs_whether_or_not_it_can_be_cached(tmp_path, is_writable):
    (tmp_path / "loop.py").write_text(LOOP)
    if not is_writable:  # a file in the folder's place stops even root
        (tmp_path / "__pycache__").touch()
    done = python("-c", "import loop; print(loop.total(5))", folder=tmp_path, HOME=os.devnull)
    assert done.stdout == "10\n", done.stderr
    assert any(tmp_path.rglob("*.nbi")) == is_writable


def test_every_kernel_is_compiled_that_way():
    direct = [file.name for file in PACKAGE.rglob("*.py") if re.search(r"\bn?jit\(.*cache|@n?jit\b", file.read_text())]
    assert direct == ["kernels.py"]


@pytest.mark.slow
def test_a_forked_batch_ends_after_the_program_has_used_openmp(tmp_path):
    script = """
import sys, lightgbm, numpy as np, whyrec
rows = np.random.default_rng(0).random((99, 3))
lightgbm.train({"num_threads": 2, "verbose": -1}, lightgbm.Dataset(rows[:, 1:], rows[:, 0]), 1)
requests = {str(n): {"needs": {"country": "DE"}} for n in range(300)}
print(sum(len(result) for _, result in whyrec.load(sys.argv[1]).with_workers(2).answer(requests, k=1)))
"""
    assert python("-c", script, PARTNERS, folder=tmp_path).stdout == "300\n"


@pytest.mark.slow
def test_a_partner_model_names_the_library_that_the_machine_lacks(tmp_path):
    (tmp_path / "lightgbm.py").write_text('raise OSError("libgomp.so.1: cannot open shared object file")')
    done = python("-m", "whyrec", "recommend", PARTNERS, "--need", "country=DE", folder=tmp_path)
    assert done.returncode and "libgomp1" in done.stderr and "Traceback" not in done.stderr
