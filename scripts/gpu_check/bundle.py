"""Packs what the check needs, for a machine with nothing but Python, glibc and NVIDIA's libraries."""

from __future__ import annotations

import re
import subprocess
import tarfile
from pathlib import Path

PROGRAMS = ["bin/spillcast", "lib/libspillcast_cuda.so", "tests/gpu_kernels_test", "tests/gpu_device_test"]
SOURCES = ["scripts/gpu-check", "scripts/gpu_check", "tests/data/oracles"]
THEIRS = re.compile(r"lib(c|m|dl|rt|pthread)\.so|libcu(da|blas|pti)|libnv")
LIMIT = 50 << 20


def make_bundle(root: Path, build: Path, target: Path) -> None:
    programs = [str(build / name) for name in PROGRAMS]
    for program in programs:
        if not Path(program).exists():
            raise SystemExit(f"{program} is missing. Build with the CUDA toolkit and SPILLCAST_TESTS=ON.")
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    libraries = dict(re.findall(r"(\S+) => (/.*) \(0x", listing))
    partial = target.with_name(target.name + ".partial")
    with tarfile.open(partial, "w:gz", dereference=True) as archive:
        for name in SOURCES:
            archive.add(root / name, f"spillcast/{name}")
        for name in PROGRAMS:
            archive.add(build / name, f"spillcast/build/{name}")
        for name, path in libraries.items():
            if not THEIRS.match(name):
                archive.add(path, f"spillcast/build/bundled/{name}")
    if partial.stat().st_size > LIMIT:
        partial.unlink()
        raise SystemExit("The bundle passes 50 MiB. Build for fewer SPILLCAST_CUDA_ARCHITECTURES.")
    partial.replace(target)
