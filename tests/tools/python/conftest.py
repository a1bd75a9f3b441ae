import pytest
from toolchain import Toolchain


def pytest_ignore_collect(config):
    """The sanitizer build has no Python package to import."""
    return True if "not optimised" in config.option.markexpr else None


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The `lacuna` program, whose usual fixture would hide the package. Both work in one folder."""
    monkeypatch.chdir(tmp_path)
    return Toolchain(tmp_path)
