"""`plait explain`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

PROGRAM = """\
func.func @main(%x: tensor<?xf32>, %at: tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = stablehlo.exponential %x : tensor<?xf32>
  %1 = stablehlo.negate %0 : tensor<?xf32>
  %c = stablehlo.constant dense<1.0> : tensor<1xf32>
  %2 = stablehlo.dynamic_update_slice %x, %c, %at
      : (tensor<?xf32>, tensor<1xf32>, tensor<i32>) -> tensor<?xf32>
  return %1, %2 : tensor<?xf32>, tensor<?xf32>
}
"""


def test_says_what_is_fused_stored_and_copied(cli):
    Path("p.mlir").write_text(PROGRAM)
    text = cli("explain", "p.mlir", "--bound", "arg0.0=1..9")
    assert "p.mlir:2\n  map0 on cpu: fuses exponential\n" in text
    assert "p.mlir:3\n  map0 on cpu: stores negate as f32[arg0.0]\n" in text
    assert "  copies f32[arg0.0]: an update or a loop may not overwrite an argument" in text
    assert "cpu: 3 ops in 1 partition\n" in text


def test_json(cli):
    report = cli.json("explain", "-", stdin=PROGRAM.encode())
    (partition,) = report["partitions"]
    assert (partition["backend"], partition["ops"], partition["refusals"]) == ("cpu", 3, [])
    (copy,) = (copy for line in report["lines"] for copy in line["copies"])
    assert (copy["bytes"], copy["loop_depth"]) == ("4*arg0.0", 0)


def test_equal_kernels_keep_their_own_lines(cli):
    program = """\
func.func @main(%x: tensor<2xf32>, %z: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = stablehlo.reverse %x, dims = [0] : tensor<2xf32>
  %1 = stablehlo.reverse %z, dims = [0] : tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}"""
    lines = cli.json("explain", "-", stdin=program.encode())["lines"]
    assert [(x["line"], x["kernels"][0]["name"]) for x in lines] == [(2, "map0"), (3, "map0")]


def chain(count, name):
    lines = "".join(
        f"%{n + 1} = stablehlo.{'negate' if n % 9 else 'tanh'} %{n} : tensor<999999xf32>"
        f' loc("{name}":{n + 1}:1)\n'
        for n in range(count)
    )
    return f"""func.func @main(%0: tensor<999999xf32>) -> tensor<999999xf32> {{
      {lines} return %{count} : tensor<999999xf32> }}"""


HOSTILE = "</script><img src=x onerror=document.title='taken'><!--"


def test_a_page_holds_names_as_data(cli):
    assert cli("explain", "-", "--html", "a.html", stdin=chain(3, HOSTILE).encode()) == ""
    page = Path("a.html").read_text()
    report = json.loads(re.search('id="report" type="application/json">([^<]*)</script>', page)[1])
    assert {line["file"] for line in report["lines"]} == {HOSTILE}
    assert not re.search("https?:", page)


def test_a_page_needs_a_place_of_its_own(cli):
    Path("p.mlir").write_text(PROGRAM)
    assert "overwrite the program" in cli("explain", "p.mlir", "--html", "p.mlir", status=2)
    assert "cannot write" in cli("explain", "p.mlir", "--html", "gone/a.html", status=1)


@pytest.mark.full
def test_a_page_of_ten_thousand_ops_in_a_browser(cli):
    Path("p.mlir").write_text(chain(10_000, HOSTILE))
    cli("explain", "p.mlir", "--target=cuda,cpu", "--html", "a.html")
    use = """<script>
      document.querySelector(".partition").dispatchEvent(new Event("click"));
      byId("filter").value = "<!--:99";
      byId("filter").dispatchEvent(new Event("input"));
    </script>"""
    Path("used.html").write_text(Path("a.html").read_text() + use)

    def show(name):
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
        command = [*browser, "--user-data-dir=profile", "--dump-dom", Path(name).absolute()]
        page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.sub("(?s)<script.*?</script>", "", page)

    page = show("a.html")
    assert "<title>p.mlir</title>" in page and "<img" not in page and "&lt;img" in page
    assert "10000 ops on cuda" in page and page.count("<tr>") == 200
    assert re.search('<path id="device" d="M0 100V', page)
    page = show("used.html")
    assert 'class="partition chosen"' in page and ">111 lines<" in page
