"""Run the Python and the commands that the README and the docs show.

The blocks of one page run in order, in one empty directory. A block with a title is first saved as that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bandits_site.blocks import find_fences

ROOT = Path(__file__).parents[2]
SHELLS = {"sh", "bash", "shell"}
RUNNABLE = {"python", "py", "pycon", "console", *SHELLS}
# These set a machine up or never return. test_install.py, test_plugin.py and CI itself run their like.
SETUP = re.compile(
    r"(\S*/)?(make|pip|uv|git|cd|source|\.|mkdocs|pytest|python3? -m \w+|bandits (serve|build))( |$)"
)
ENVIRONMENT = os.environ | {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    "MPLBACKEND": "agg",
    "COLUMNS": "100",
}


def iterate_code_blocks(page):
    lines = page.read_text("utf-8").split("\n")
    for fence in find_fences(lines):
        title = re.search(r'title="([\w.-]+\.\w+)"', lines[fence.start])
        yield fence, title and title[1]


def has_examples(page):
    return any(fence.language in RUNNABLE for fence, _ in iterate_code_blocks(page))


def run_process(command, directory, **options):
    done = subprocess.run(
        command, cwd=directory, env=ENVIRONMENT, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def run_commands(script, directory):
    commands = [line for line in script.replace("\\\n", " ").split("\n") if not SETUP.match(line)]
    return run_process(["bash", "-e", "-c", "\n".join(commands)], directory)


def run_session(text, directory):
    """Each `$ command` must print what follows it, where `...` stands for anything."""
    steps = re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]
    assert steps, f"the console block has no `$ command` line:\n{text}"
    for step in steps:
        command, _, expected_output = step.partition("\n")
        if not SETUP.match(command):
            printed = run_commands(command, directory)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected_output, printed, flags), (
                f"{command}\n{printed}"
            )


def convert_to_python(fence):
    if fence.language != "pycon":
        return fence.text
    return (
        "import doctest as _doctest\n"
        f"_test = _doctest.DocTestParser().get_doctest({fence.text!r}, globals(), '', None, {fence.start})\n"
        "_runner = _doctest.DocTestRunner(optionflags=_doctest.ELLIPSIS | _doctest.NORMALIZE_WHITESPACE)\n"
        "assert not _runner.run(_test, clear_globs=False).failed\n"
        "globals().update(_test.globs)"
    )


def run_page(page, directory):
    shutil.copytree(ROOT / "docs", directory / "docs")
    program = []
    for fence, title in iterate_code_blocks(page):
        if title:
            (directory / title).write_text(fence.text + "\n", encoding="utf-8")
        if fence.language in SHELLS:
            run_commands(fence.text, directory)
        elif fence.language == "console":
            run_session(fence.text, directory)
        elif fence.language in RUNNABLE:
            program.append(convert_to_python(fence))
    (directory / "page_examples.py").write_text("\n\n".join(program), encoding="utf-8")
    run_process([sys.executable, "page_examples.py"], directory)


PAGES = [page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))] if has_examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_run(page, tmp_path):
    run_page(page, tmp_path)


@pytest.mark.parametrize(
    "block", ["python\n1 / 0", "pycon\n>>> 1 + 1\n3", "sh\nfalse\ntrue", "console\n$ echo one\ntwo"]
)
def test_a_wrong_example_fails(block, tmp_path):
    (tmp_path / "page.md").write_text(f"```{block}\n```")
    with pytest.raises(AssertionError):
        run_page(tmp_path / "page.md", tmp_path)
