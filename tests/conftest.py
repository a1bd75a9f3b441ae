import os
from pathlib import Path

import numpy as np
import pytest
from toolchain import Toolchain


@pytest.fixture
def lacuna(tmp_path):
    return Toolchain(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(params=["avx512", "avx2", "portable"])
def host_target(request, lacuna):
    """Flags that pin `lacuna run` to each dispatch target in turn."""
    if request.param not in lacuna("--version").stdout:
        pytest.skip(f"this CPU has no {request.param}")
    return ["--host-target", request.param]


@pytest.fixture(scope="session")
def test_data():
    """Public models and matrices, which are not part of the project."""
    folder = os.environ.get("LACUNA_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LACUNA_TEST_DATA does not name a folder of public models and matrices")
    return Path(folder).resolve()
