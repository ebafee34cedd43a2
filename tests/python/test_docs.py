"""Runs the examples in README.md and docs/. docs/testing.md says which blocks are run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ranks

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["PLAIT_BUILD"])
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(
        r"^```(console|python|python full|c|cpp)\n(.*?)^```$", page.read_text(), re.M | re.S
    )


def run(command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def succeed(*command):
    outcome = run(command)
    assert outcome.returncode == 0, outcome.stdout


def run_console(text):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
        outcome = run(command, shell=True)
        refused = "error:" in shown
        assert (outcome.returncode != 0) == refused, f"$ {command}\n{outcome.stdout}"
        if refused:
            assert outcome.stdout == shown


def run_compiled(language, text):
    Path(source := f"example.{language}").write_text(text)
    compiler = ["clang-22"] if language == "c" else ["clang++-22", "-std=c++20"]
    flags = ["-Wall", "-Werror", f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
    succeed(*compiler, source, *flags, "-lplait_runtime", "-lplait_compiler", "-o", "example")
    succeed("./example")


def as_case(page):
    is_slow = any(language.endswith("full") for language, _ in examples(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.full] * is_slow)


@pytest.mark.parametrize("page", [as_case(page) for page in PAGES if examples(page)])
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    programs = f"{BUILD}/bin:{BUILD}/examples:{Path(sys.executable).parent}"
    monkeypatch.setenv("PATH", programs, prepend=os.pathsep)
    monkeypatch.setenv("PLAIT_CACHE_DIR", str(tmp_path))
    for name, value in ranks.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    names = {"__name__": "__main__"}
    for language, text in examples(page):
        if language.startswith("python"):
            exec(compile(text, page.name, "exec"), names)
        elif language == "console":
            run_console(text)
        else:
            run_compiled(language, text)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in prose(PAGES[0])] == []
