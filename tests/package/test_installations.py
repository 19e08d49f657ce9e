"""Tries what scripts/package left in dist/, away from the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

JOB = ["predict", "--model", "opt-175b", "--gpu", "rtx-4090", "--ram", "512GiB", "--json"]
# The flags of build/, so that ccache has every file.
AS_BUILT = "-DSPILLCAST_WERROR=ON"
OF_EVERY_SYSTEM = {
    "linux-vdso",
    "ld-linux-x86-64",
    "ld-linux-aarch64",
    "libc",
    "libm",
    "libgcc_s",
    "libstdc++",
}


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


@pytest.fixture(scope="module")
def unpacked(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    subprocess.run(["tar", "-xf", only(root / "dist", "*.tar.gz"), "-C", folder], check=True)
    return only(folder, "spillcast-*")


@pytest.fixture
def consumer(root, tmp_path):
    shutil.copy(root / "tests/package/consumer/CMakeLists.txt.in", tmp_path / "CMakeLists.txt")
    return ["cmake", "-GNinja", "-S", tmp_path, f"-DPROGRAM={root}/tests/compatibility/0.1/program.cpp"]


def assert_stands_alone(run, program, home):
    assert json.loads(run(program, *JOB, cwd="/"))["bottleneck"] == "link"
    assert_carries_its_libraries(run, program, home)


def assert_carries_its_libraries(run, binary, home):
    for line in run("ldd", binary).splitlines():
        assert str(home) in line or line.split(".so")[0].split("/")[-1].strip() in OF_EVERY_SYSTEM, line


def test_the_tarball(run, unpacked, tmp_path):
    assert_stands_alone(run, unpacked / "bin/spillcast", unpacked)
    assert_carries_its_libraries(run, unpacked / "lib/libspillcast.so", unpacked)
    run(unpacked / "bin/spillcast", "view", *JOB[1:-1], "--screenshot", tmp_path / "a.png")
    assert (tmp_path / "a.png").stat().st_size > 10_000
    assert str(unpacked) in next(
        x for x in run("ldd", unpacked / "bin/spillcast-gui").splitlines() if "Qt6Core" in x
    )


def test_the_deb(run, root, tmp_path):
    deb = only(root / "dist", "*.deb")
    run("dpkg-deb", "--extract", deb, tmp_path)
    assert json.loads(run(tmp_path / "usr/bin/spillcast", *JOB))["fits"]
    assert (tmp_path / "usr/share/applications/spillcast.desktop").exists()
    assert not (tmp_path / "usr/lib/spillcast").exists()
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert "libsqlite3" in depends
    assert "cuda" not in depends


def test_the_wheel(run, root, tmp_path):
    with zipfile.ZipFile(only(root / "dist", "*.whl")) as wheel:
        wheel.extractall(tmp_path)
    package = tmp_path / "spillcast"
    (package / "bin/spillcast").chmod(0o755)
    assert_stands_alone(run, package / "bin/spillcast", package)
    assert_carries_its_libraries(run, only(package, "_native.*.so"), package)
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()


def test_pip_from_git(run, root, tmp_path):
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        tmp_path,
        f"git+file://{root}",
    ]
    run(*install, CMAKE_ARGS=AS_BUILT, CXX="c++")
    assert json.loads(run(tmp_path / "bin/spillcast", *JOB, cwd="/", PYTHONPATH=str(tmp_path)))["fits"]


def test_a_source_build_names_what_it_lacks(run, root, tmp_path):
    absent = ["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"]
    assert "apt-get install libfmt-dev libhwy-dev" in run(
        "cmake", "-S", root, "-B", tmp_path, *absent, status=1
    )


def test_find_package(run, root, unpacked, consumer, tmp_path):
    run(*consumer, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={unpacked}")
    run("ninja", "-C", tmp_path / "build")
    assert run(tmp_path / "build/program", root / "tests/compatibility/0.1", tmp_path) == "ok\n"


def test_fetch_content(run, root, consumer, tmp_path):
    git = [f"-DGIT_URL=file://{root}", "-DGIT_TAG=" + run("git", "-C", root, "rev-parse", "HEAD").strip()]
    run(*consumer, *git, "-B", tmp_path / "first")
    # From a folder within the source, the paths are those that ccache has seen.
    source = tmp_path / "first/_deps/spillcast-src"
    cached = [
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        f"-DFETCHCONTENT_SOURCE_DIR_SPILLCAST={source}",
        AS_BUILT,
    ]
    run(*consumer, *git, *cached, "-B", source / "build")
    run("ninja", "-C", source / "build", "-j2", CCACHE_BASEDIR=str(source), CCACHE_NOHASHDIR="1")
    assert run(source / "build/program", root / "tests/compatibility/0.1", tmp_path) == "ok\n"
    assert not list(source.glob("build/**/bin/spillcast"))
