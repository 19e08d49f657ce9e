import os
import resource
import subprocess

import pytest


@pytest.fixture
def spillcast(root, tmp_path):
    """Runs the built program in an empty folder, with 1 GB of address space and 10 s of CPU time."""

    def spillcast(words, *, stdout=subprocess.PIPE, file_size=resource.RLIM_INFINITY):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        # Each thread's heap would reserve 64 MiB, so the cap would depend on the count of cores.
        variables = {"SPILLCAST_CATALOGUE": str(tmp_path), "TMPDIR": str(tmp_path), "MALLOC_ARENA_MAX": "1"}
        return subprocess.run(
            [root / "build/bin/spillcast", *words],
            cwd=tmp_path,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            errors="replace",
            preexec_fn=cap,
            timeout=120,
            check=False,
        )

    (tmp_path / "tiny").symlink_to(root / "tests/data/oracles/gpt2")
    return spillcast
