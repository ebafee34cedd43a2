"""What users install: the wheels, the git URL, `cmake --install` and the runtime alone."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from checkout import BUILD, ROOT

PAGERANK = ROOT / "examples/pagerank"
#: Nothing may be found through this checkout.
CLEAN = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and not k.startswith("PLAIT_")}


def run(*command, status=0, **variables):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    outcome = subprocess.run(command, env=CLEAN | variables, **options)
    assert outcome.returncode == status, outcome.stdout
    return outcome.stdout


def build_with_cmake(source, folder, *definitions):
    run("cmake", "-GNinja", "-S", source, "-B", folder, *(f"-D{x}" for x in definitions))
    run("cmake", "--build", folder)


def check_installation(cli, prefix, compiler, *linking):
    """Builds one example with find_package, and the other with pkg-config."""
    definitions = f"CMAKE_PREFIX_PATH={prefix}", f"CMAKE_CXX_COMPILER={compiler}"
    build_with_cmake(ROOT / "examples/kalman", "kalman", *definitions)
    subprocess.run([sys.executable, ROOT / "examples/kalman/filter.py", "filter"], check=True)
    assert "position off by 0.0" in run("kalman/track", "filter")

    search = f"--with-path={prefix}/lib/pkgconfig"
    flags = shlex.split(run("pkg-config", search, *linking, "--cflags", "--libs", "plait-runtime"))
    run(compiler, "-xc", PAGERANK / "rank.c", *flags, "-o", "rank")
    cli("compile", PAGERANK / "pagerank.mlir", "-o", "pagerank.plait")
    assert "page 3" in run("./rank", "pagerank.plait", LD_LIBRARY_PATH=f"{prefix}/lib")


def test_cmake_install(cli, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", prefix := tmp_path / "a prefix")
    check_installation(cli, prefix, "clang++-22")
    assert "0.5" in run(prefix / "bin/plait", "run", PAGERANK / "pagerank.mlir", "[[0,1],[1,0]]")


def test_an_older_standard_of_cpp_is_named():
    options = "-std=c++17", "-fsyntax-only", "-Wfatal-errors", f"-I{ROOT}/include"
    message = run("clang++-22", *options, ROOT / "examples/kalman/track.cpp", status=1)
    assert "plait.hpp needs C++20" in message


def test_missing_system_packages_are_named(tmp_path):
    nothing = "-DCMAKE_FIND_ROOT_PATH=/nowhere", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"
    message = run("cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, *nothing, status=1)
    assert "apt-get install libflatbuffers-dev libdlpack-dev" in message and "libmlir-22" in message


@pytest.mark.full
@pytest.mark.parametrize("shared", ["ON", "OFF"])
def test_the_runtime_alone_with_gcc_11(cli, tmp_path, shared):
    Path("toolchain.cmake").write_text("""set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_C_COMPILER gcc-11)
        set(CMAKE_CXX_COMPILER g++-11)""")
    toolchain = f"CMAKE_TOOLCHAIN_FILE={tmp_path}/toolchain.cmake"
    build_with_cmake(ROOT, "build", toolchain, "PLAIT_COMPILER=OFF", f"BUILD_SHARED_LIBS={shared}")
    assert "llvm" not in run("ninja", "-C", "build", "-t", "commands").lower()
    run("cmake", "--install", "build", "--prefix", prefix := tmp_path / "prefix")
    check_installation(cli, prefix, "g++-11", *([] if shared == "ON" else ["--static"]))


def install(folder, *requirements):
    run(sys.executable, "-m", "venv", folder)
    run(f"{folder}/bin/pip", "install", *requirements)
    return Path(folder, "bin")


def package_folder(python):
    return run(python, "-c", "import plait; print(*plait.__path__)").strip()


def check_the_demo(tools):
    source, bound = PAGERANK / "pagerank.mlir", "--bound=pages=1..4096"
    run(tools / "plait", "compile", source, bound, "-o", "pagerank.plait")
    assert "[0.5, 0.5]" in run(tools / "plait", "run", "pagerank.plait", "[[0,1],[1,0]]")


#: Prints a determinant, and the LAPACK that found it.
DETERMINANT = """import plait
print(plait.load("det.plait")([[2, 1], [1, 2]])[0], open("/proc/self/maps").read())"""


@pytest.mark.full
def test_the_wheels(cli):
    subprocess.run([ROOT / "dev", "wheels"], check=True)
    (whole,), (small,) = (BUILD.glob(f"wheels/{x}-*manylinux*") for x in ("plait", "plait_runtime"))
    assert whole.stat().st_size < 60e6 and small.stat().st_size < 3e6

    tools = install("whole", f"{whole}[jax]")
    check_the_demo(tools)
    (compiler,) = Path("whole").glob("lib/*/site-packages/plait/lib/libplait_compiler.so")
    assert "LLVM" not in run("ldd", compiler)
    check_installation(cli, package_folder(tools / "python"), "clang++-22")
    script = """import jax.numpy as jnp, plait
plait.jit(lambda a: jnp.linalg.eigvalsh(a).prod()).save("det.plait", eye := jnp.eye(2))
print(eye.device.platform, jnp.linalg.det(2 * eye))"""
    variables = {"JAX_PLATFORMS": "plait", "PLAIT_CACHE_SIZE": "0"}
    assert run(tools / "python", "-c", script, **variables) == "plait 4.0\n"

    python = install("small", small) / "python"
    shutil.rmtree("kalman")
    check_installation(cli, package_folder(python), "clang++-22")
    script = "import plait; print(plait.load('pagerank.plait')([[0, 1], [1, 0]])[0])"
    assert run(python, "-c", script) == "[0.5 0.5]\n"
    script = "import plait; plait.compile('')"
    assert "compiling needs plait, not plait-runtime" in run(python, "-c", script, status=1)
    run(python, "-m", "pip", "install", f"{small}[lapack]")
    printed = run(python, "-c", DETERMINANT)
    assert printed.startswith("3.0") and "scipy_openblas" in printed and "liblapack" not in printed


@pytest.mark.full
def test_the_git_url(cli):
    """It builds the last commit."""
    check_the_demo(install("built", f"git+file://{ROOT}"))


@pytest.mark.full
@pytest.mark.parametrize("release", ["0.10.2", "0.11.*"])
def test_older_releases_of_jax(cli, release):
    python = install("old", f"jax=={release}", "equinox", "flatbuffers", "pytest") / "python"
    tests = ROOT / "tests/python/test_jit.py", ROOT / "tests/python/test_plugin.py"
    variables = {name: os.environ[name] for name in ("PLAIT_BUILD", "PYTHONPATH")}
    run(python, "-m", "pytest", "-p", "no:cacheprovider", "-m", "not full", *tests, **variables)
