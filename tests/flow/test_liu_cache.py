"""The disk cache of compiled kernels, on a copy of the package that the test may edit."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import facepad.flow

PROGRAM = """
import json
import numpy as np
import pytest
from facepad.flow import liu
from facepad.flow.kernels import features, simd, system

y, x = np.mgrid[:37, :75]
first, second = (
    np.dstack([128 + 60 * np.sin((x - shift) / k) + 60 * np.cos((y + shift) / k) for k in (3, 4, 5)])
    for shift in (0, 1.4)
)
flow = liu(first.astype(np.uint8), second.astype(np.uint8))
liu(first[..., 0].astype(np.uint8), second[..., 0].astype(np.uint8), alpha=1, n_inner=np.int8(2))
kernels = features.blur, features.resample, features.compute_features, system.refine
print(json.dumps({
    "flow": flow.tolist(),
    "lanes": simd.LANES,
    "loaded": [sum(kernel.stats.cache_hits.values()) for kernel in kernels],
    "compiled": [sum(kernel.stats.cache_misses.values()) for kernel in kernels],
}))
"""


def run(root):
    environment = {**os.environ, "PYTHONPATH": str(root), "NUMBA_CACHE_DIR": str(root / "cache")}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=root, env=environment, text=True)
    return json.loads(output)


@pytest.mark.slow
def test_kernels_load_from_disk_until_a_callee_is_edited(tmp_path):
    package = tmp_path / "facepad"
    source = Path(facepad.flow.__file__).parent
    shutil.copytree(source, package / "flow", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()

    cold, warm = run(tmp_path), run(tmp_path)
    assert (cold["compiled"], cold["loaded"]) == ([1] * 4, [0] * 4)
    assert (warm["compiled"], warm["loaded"]) == ([0] * 4, [1] * 4)
    assert warm["flow"] == cold["flow"]

    # The edit is to a file that holds no cached function. It also tests the other vector width.
    simd = package / "flow" / "kernels" / "simd.py"
    simd.write_text(simd.read_text().replace("LANES = 16 if", "LANES = 16 if not"))
    edited = run(tmp_path)
    assert {cold["lanes"], edited["lanes"]} == {8, 16}
    assert (edited["compiled"], edited["loaded"]) == ([1] * 4, [0] * 4)
    np.testing.assert_allclose(edited["flow"], cold["flow"], rtol=0, atol=1e-4)


@pytest.mark.slow
def test_no_cache_file_is_shared_between_kinds_of_cpu(tmp_path, shell):
    (tmp_path / "tiny.py").write_text("from facepad.flow.kernels.jit import kernel\nkernel(lambda: 1)()\n")
    for features in ("", "+sse2" if platform.machine() == "x86_64" else "+neon"):
        variables = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
        shell(sys.executable, tmp_path / "tiny.py", NUMBA_CACHE_DIR=str(tmp_path), **variables)
    assert len(list(tmp_path.rglob("*.nbi"))) == len(list(tmp_path.rglob("*.1.nbc"))) == 2
