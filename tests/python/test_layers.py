"""The check of includes between folders, which `./dev lint` runs."""

import pytest
from layers import violations


def complaints(root, source, target, spelled):
    for name, text in ((source, f'// A line.\n#include "{spelled}"\n'), (target, "")):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return violations(root.resolve())


@pytest.mark.parametrize(
    "source, target, spelled",
    [
        ("compiler/Plan/a.cpp", "compiler/Sizes/b.h", "Sizes/b.h"),
        ("compiler/Driver/a.cpp", "compiler/Backends/New/b.h", "Backends/New/b.h"),
        ("compiler/Backends/New/a.cpp", "compiler/Backends/New/IR/b.h", "Backends/New/IR/b.h"),
        ("compiler/Executor/a.cpp", "runtime/format/b.h", "format/b.h"),
    ],
)
def test_an_include_of_a_lower_folder_passes(tmp_path, source, target, spelled):
    assert complaints(tmp_path, source, target, spelled) == []


@pytest.mark.parametrize(
    "source, target, spelled, reason",
    [
        ("compiler/Sizes/a.h", "compiler/Plan/b.h", "Plan/b.h", "Plan comes after Sizes"),
        ("compiler/Sizes/a.h", "compiler/Plan/b.h", "../Plan/b.h", "Plan comes after Sizes"),
        ("compiler/Sizes/a.h", "compiler/Plan/b.td", "Plan/b.h.inc", "Plan comes after Sizes"),
        ("compiler/Backends/A/a.h", "compiler/Backends/B/b.h", "Backends/B/b.h", "no backend"),
        ("runtime/a.cpp", "compiler/Sizes/b.h", "Sizes/b.h", "runtime may not include"),
        ("compiler/Driver/a.cpp", "runtime/b.h", "b.h", "compiler may not include"),
        ("tools/plait/a.cpp", "runtime/format/b.h", "format/b.h", "tools/plait may not include"),
    ],
)
def test_any_other_is_named_with_its_line(tmp_path, source, target, spelled, reason):
    (complaint,) = complaints(tmp_path, source, target, spelled)
    assert complaint.startswith(f"{source}:2: ")
    assert reason in complaint
