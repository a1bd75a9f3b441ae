"""Runs every example in the README and the manual.

Each page's blocks run in order, in one folder. A block whose first line is a comment with a file's
name is saved as that file. Any other `asm` block must assemble, and a `python` block must run. In a
`console` block each `$ command` is run, and the lines under it must be in its output, in order.
"""

import os
import re
import subprocess
import sys

import pytest
from toolchain import BUILD, LACUNA, ROOT

PAGES = [ROOT / "README.md", ROOT / "programs/README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) ([\w./-]+\.\w+)\n")


def page_id(page):
    return str(page.relative_to(ROOT))


def run(command, folder):
    environment = {
        **os.environ,
        "PATH": os.pathsep.join(
            [str(LACUNA.parent), os.path.dirname(sys.executable), os.environ["PATH"]]
        ),
        "PYTHONPATH": str(ROOT / "build" / "python"),
    }
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )


def check_session(session, folder):
    for exchange in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = exchange.splitlines()
        done = run(command, folder)
        shown = [line.split() for line in shown if line.strip() not in ("", "...")]
        # A page that shows a command failing shows its message too.
        assert done.returncode == 0 or (shown and done.returncode in (1, 2, 70)), done.stdout
        printed = (line.split() for line in done.stdout.splitlines())
        for line in shown:
            assert line in printed, f"`{command}` did not print `{' '.join(line)}`:\n{done.stdout}"


def parameter(page):
    # The Python module is not built with sanitizers.
    marks = [pytest.mark.optimised] if "import lacuna" in page.read_text() else []
    return pytest.param(page, id=page_id(page), marks=marks)


@pytest.mark.parametrize(
    "page", [parameter(page) for page in PAGES if BLOCK.search(page.read_text())]
)
def test_examples(page, lacuna):
    (lacuna.folder / "programs").symlink_to(ROOT / "programs")
    for language, text in BLOCK.findall(page.read_text()):
        if named := FILE_NAME.match(text):
            lacuna.write(named[1], text)
        elif language == "asm":
            lacuna("as", "-c", lacuna.write("example.s", text), "-o", "example.o")
        elif language == "python":
            done = run(f"python {lacuna.write('example.py', text)}", lacuna.folder)
            assert done.returncode == 0, done.stdout
        elif language == "console":
            check_session(text, lacuna.folder)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_added_instruction_is_the_real_one():
    excerpts = BLOCK.findall((ROOT / "docs/architecture.md").read_text())
    assert len(excerpts) == 3
    for _, text in excerpts:
        named = FILE_NAME.match(text)
        assert text[named.end() :] in (ROOT / named[1]).read_text()


def test_the_reference_is_the_generated_one():
    generated = BUILD / "generated/docs/instructions.md"
    assert (ROOT / "docs/instructions.md").read_text() == generated.read_text(), (
        f"copy {generated} to docs/"
    )
