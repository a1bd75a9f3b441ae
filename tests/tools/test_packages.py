"""Each way to install Lacuna, tried from an empty folder outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toolchain import BUILD, LACUNA, ROOT

pytestmark = pytest.mark.optimised

MAIN_EXAMPLE = "classify/classify.s"
# The environment of a user who has no checkout.
CLEAN = {
    name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LACUNA_PYTHON")
}
# With the same flags as the build under test, ccache has nearly every object already.
SAME_FLAGS = "--config-settings=cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON"


def output_of(*words, cwd=None, status=0, **environment):
    done = subprocess.run(
        words,
        cwd=cwd,
        env=CLEAN | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1500,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout if status == 0 else done.stderr


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")


@pytest.fixture(scope="module")
def answer():
    """What the main example prints."""
    return output_of(LACUNA, "run", ROOT / "programs" / MAIN_EXAMPLE)


def check_command(program, prefix, answer):
    share = prefix / "share" / "lacuna"
    preset = share / "presets" / "large.toml"
    assert (
        output_of(program, "run", share / "programs" / MAIN_EXAMPLE, "--machine", preset) == answer
    )
    Path("kernel.c").write_text("#include <lacuna.h>\nint main(void) { return 42; }\n")
    output_of(program, "run", "kernel.c", status=42)
    Path("tiny.s").write_text("halt\n")
    for source, package in (("tiny.s", "lld-19"), ("kernel.c", "clang-19")):
        assert f"apt install {package}" in output_of(
            program, "run", source, status=1, PATH="/nonexistent"
        )


def manual_block(language):
    return re.search(
        f"```{language}\n(.*?)```", (ROOT / "docs/installing.md").read_text(), re.DOTALL
    )[1]


def test_cmake_install_and_the_manuals_cpp_project(tmp_path, answer):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved elsewhere")
    check_command(prefix / "bin" / "lacuna", prefix, answer)

    Path("CMakeLists.txt").write_text(manual_block("cmake"))
    Path("lock_step.cpp").write_text(manual_block("cpp"))
    output_of(
        "cmake",
        "-B",
        "build",
        "-G",
        "Ninja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        CC="clang-19",
        CXX="clang++-19",
    )
    output_of("cmake", "--build", "build")
    printed = output_of("build/lock_step", prefix / "share/lacuna/programs" / MAIN_EXAMPLE)
    steps, first, second = printed.split(answer)
    assert re.match(r"0 [0-9a-f]{8} [0-9a-f]{8} \w+", steps)
    assert "cycles" in first and first == second


def test_the_debian_package(tmp_path, answer):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "cpack")
    (package,) = (tmp_path / "cpack").glob("lacuna_*.deb")
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    prefix = tmp_path / "root" / "usr"
    check_command(prefix / "bin" / "lacuna", prefix, answer)
    assert list(prefix.glob("lib/**/LacunaConfig.cmake"))

    def packages(field):
        return {
            item.split()[0] for item in output_of("dpkg-deb", "--field", package, field).split(",")
        }

    headers = output_of("objdump", "--private-headers", *(prefix / "bin").iterdir())
    libraries = {f"*/{library}" for library in re.findall(r"NEEDED +(\S+)", headers)}
    owners = {}
    for line in output_of("dpkg", "--search", *libraries).splitlines():
        owners.setdefault(Path(line).name, set()).add(line.partition(":")[0])
    depends = packages("Depends")
    assert "lld-19" in depends and all(depends & candidates for candidates in owners.values())
    assert packages("Recommends") == {"clang-19", "gdb-multiarch"}


def check_pip_install(folder, requirement, answer):
    output_of(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin" / "python"
    output_of(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        SAME_FLAGS,
        requirement,
    )
    (package,) = folder.glob("lib/*/site-packages/lacuna")
    check_command(folder / "bin" / "lacuna", package, answer)
    script = f"import lacuna; print(lacuna.assemble(lacuna.PROGRAMS / '{MAIN_EXAMPLE}').run().stdout, end='')"
    assert output_of(python, "-c", script) == answer
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    (metadata,) = package.parent.glob("lacuna-*.dist-info")
    assert f"lacuna {metadata.stem.partition('-')[2]} " in output_of(
        python, "-m", "lacuna", "--version"
    )
    refusal = output_of(folder / "bin" / "lacuna", "sweep", "tiny.s", "-o", "table.csv", status=1)
    assert "pip install 'lacuna[sweep]'" in refusal


def test_a_wheel(tmp_path, answer):
    # The checkout's own nanobind is the one whose objects ccache has.
    output_of(
        ROOT / ".venv/bin/python",
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--no-build-isolation",
        SAME_FLAGS,
        "--wheel-dir",
        tmp_path,
        ROOT,
    )
    (wheel,) = tmp_path.glob("lacuna-*.whl")
    check_pip_install(tmp_path / "venv", wheel, answer)


def test_a_git_url(tmp_path, answer):
    # A repository of the files as they are now, committed or not.
    repository = tmp_path / "repository"
    for name in output_of(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    author = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=false",
    ]
    for words in (["init"], ["add", "--all"], [*author, "commit", "--message", "All"]):
        output_of("git", *words, cwd=repository)
    check_pip_install(tmp_path / "venv", f"git+{repository.as_uri()}", answer)


def test_a_missing_compiler_is_named_when_building(tmp_path):
    words = [
        "cmake",
        "-S",
        ROOT,
        "-B",
        "build",
        "-DSKBUILD=2",
        "-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF",
    ]
    assert "apt install clang-19 lld-19" in " ".join(output_of(*words, status=1).split())
