import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def run():
    """Runs a command, and returns what it printed. Keywords in capitals are variables of its environment."""

    def run(*words, cwd=None, status=0, **variables):
        result = subprocess.run(
            list(map(str, words)),
            cwd=cwd,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout if status == 0 else result.stderr

    return run


@pytest.fixture
def trace(tmp_path):
    """A copy of 4 ms and then a kernel of 1 ms, on one stream."""

    def event(category, name, start, length, correlation, **more):
        place = {"pid": 9, "tid": 9} if category == "cuda_runtime" else {"pid": 0, "tid": 7}
        args = {"device": 0, "stream": 7, "correlation": correlation, **more}
        return {"ph": "X", "cat": category, "name": name, "ts": start, "dur": length, "args": args, **place}

    path = tmp_path / "a trace.json"
    events = [
        event("cuda_runtime", "cudaMemcpyAsync", 0, 5, 1),
        event("cuda_runtime", "cudaLaunchKernel", 5, 5, 2),
        event("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 10, 4000, 1, bytes=100_000_000),
        event("kernel", "gemm", 4010, 1000, 2),
    ]
    path.write_text(json.dumps({"traceEvents": events}))
    return path
