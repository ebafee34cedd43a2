"""The programs in examples/, run as their users run them."""

import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
from checkout import BUILD, PLAIT, ROOT
from commands import build_library, output_of

import plait

PAGERANK = ROOT / "examples/pagerank"
SEARCH = ROOT / "examples/search/search.py"


def solve_pagerank(links):
    """The fixed point, from a linear system rather than by iteration."""
    linked = np.array(links) > 0
    linked[~linked.any(1)] = True
    moves, pages = linked / linked.sum(1, keepdims=True), len(linked)
    return np.linalg.solve(np.eye(pages) - 0.85 * moves.T, np.full(pages, 0.15 / pages))


@pytest.mark.parametrize("origin", ["shipped", "exported now"])
def test_pagerank_at_several_sizes(origin):
    shipped = origin == "shipped"
    text = (
        PAGERANK / "pagerank.mlir" if shipped else output_of(sys.executable, PAGERANK / "export.py")
    )
    pagerank = plait.compile(text, bounds={"pages": (1, 4096)})
    for pages in (1, 3, 50, 301):
        links = np.random.default_rng(pages).random((pages, pages)) < 0.1
        ranks, _ = pagerank(links.astype(np.float32))
        np.testing.assert_allclose(ranks, solve_pagerank(links), rtol=1e-4)


def test_the_c_program_runs_the_demos_file(tmp_path):
    file = tmp_path / "pagerank.plait"
    output_of(PLAIT, "compile", PAGERANK / "pagerank.mlir", "-o", file)
    ranks = re.findall(r"page \d: (.*)", output_of(BUILD / "examples/rank", file))
    expected = solve_pagerank([[0, 1, 1, 0], [0, 0, 1, 0], [1, 0, 0, 0], [0, 0, 1, 0]])
    np.testing.assert_allclose(list(map(float, ranks)), expected, atol=1e-4)


def test_the_c_program_needs_only_a_small_runtime(tmp_path):
    libraries = re.findall(r"^\s*(\S+) =>", output_of("ldd", BUILD / "examples/rank"), re.MULTILINE)
    assert "libplait_runtime.so" in libraries
    assert not [name for name in libraries if re.search("LLVM|MLIR|plait_compiler", name)]

    stripped = tmp_path / "stripped.so"
    output_of("llvm-strip-22", BUILD / "lib/libplait_runtime.so", "-o", stripped)
    assert stripped.stat().st_size < 2_000_000


COUNT_ALLOCATIONS = """#include <stdio.h>
void *__libc_malloc(size_t);
static long count;
void *malloc(size_t size) { ++count; return __libc_malloc(size); }
__attribute__((destructor)) static void report(void) { printf("%ld\\n", count); }"""


def test_the_filter_tracks_without_allocating(tmp_path):
    file, counter = tmp_path / "filter.plait", tmp_path / "counter.so"
    output_of(sys.executable, ROOT / "examples/kalman/filter.py", file)
    build_library(COUNT_ALLOCATIONS, counter)
    command = "env", f"LD_PRELOAD={counter}", BUILD / "examples/track", file
    short, long = (re.findall(r"[\d.]+", output_of(*command, steps)) for steps in ("0", "3000"))
    assert short[-1] == long[-1] != "0"
    assert list(map(float, long[:3])) == pytest.approx([0, 5, 0.25], abs=0.15)


@pytest.mark.parametrize("library", ["runtime", "compiler"])
def test_a_library_exports_only_its_c_api(library):
    file = BUILD / f"lib/libplait_{library}.so"
    names = output_of("llvm-nm-22", "--dynamic", "--defined-only", "-j", file).split()
    header = (ROOT / f"include/plait/{library}.h").read_text()
    assert set(names) == set(re.findall(r"^(?!//| ).*?\b(plait_\w+)\(", header, re.MULTILINE))


@pytest.mark.full
def test_search_finds_sentences_that_share_no_word_with_the_query():
    answers = {"keeping bread fresh": "Wrap a loaf", "I cannot sleep": "Going to bed"}
    lines = output_of(sys.executable, SEARCH, *answers).splitlines()
    for query, answer in answers.items():
        assert answer in lines[lines.index(query) + 1]


@pytest.mark.full
def test_the_chat_remembers_what_it_was_told(tmp_path):
    output_of(sys.executable, ROOT / "examples/chat/smollm2.py", tmp_path)
    messages = "My dog is called Bruno.\nWhat is my dog called?\nWhat is the capital of France?\n"
    chat = BUILD / "examples/chat", tmp_path
    answers = subprocess.check_output(chat, input=messages, text=True)
    assert answers.count("Bruno") >= 2 and "Paris" in answers
    # Both functions use one copy of the 270 MB of weights, apart from the embeddings.
    assert (tmp_path / "chat.plait").stat().st_size < 340e6


def test_the_chat_names_a_missing_file(tmp_path):
    run = subprocess.run([BUILD / "examples/chat", tmp_path], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, f"error: cannot open {tmp_path}/tokenizer.json\n")


@pytest.mark.full
def test_padding_does_not_change_an_embedding():
    encode = runpy.run_path(str(SEARCH))["Encoder"]()
    sentences = ["Short.", "A far longer sentence, which pads the others. " * 40] * 17
    np.testing.assert_allclose(encode(sentences)[-2], encode(["Short."])[0], atol=1e-5)


@pytest.mark.parametrize(
    ("content", "message"), [(b"\xff\xfe", "cannot read"), (b"\r\n", "holds no sentence")]
)
def test_search_refuses_a_useless_file(tmp_path, content, message):
    (file := tmp_path / "sentences.txt").write_bytes(content)
    command = [sys.executable, SEARCH, "--sentences", file, "query"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 2
    assert message in run.stderr
