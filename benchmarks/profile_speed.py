#!/usr/bin/env python3
"""Times `spillcast profile` against HolisticTraceAnalysis, and on traces of growing size.

The traces are one real PyTorch trace, repeated end to end in its own layout. Run it on a quiet machine,
with room in --dir for the largest size.
"""

import argparse
import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

from measuring import PROGRAM, Cost, cost_of

SOURCE = Path(__file__).resolve().parents[2] / "shared" / "traces" / "a100_htod_overlap.json.gz"
SHIFTED = re.compile(r'("(?:ts|correlation|id|[Ee]xternal id)": ?|ProfilerStep#)(\d+)')

# The parts of the profile that it also gives. Its clock starts after its imports.
PEER = """
import sys, time
from hta.trace_analysis import TraceAnalysis
wall, cpu = time.perf_counter(), time.process_time()
analysis = TraceAnalysis(trace_dir=sys.argv[1], include_last_profiler_step=True)
analysis.get_temporal_breakdown(visualize=False)
analysis.get_gpu_kernel_breakdown(visualize=False)
analysis.get_comm_comp_overlap(visualize=False)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def write_repeated(source: Path, megabytes: float, path: Path) -> None:
    """Repeats the events, with later times and new ids, until the file is at least that large."""
    text = gzip.decompress(source.read_bytes()).decode()
    first = text.index("[", text.index('"traceEvents"')) + 1
    events, after = json.JSONDecoder().raw_decode(text, first - 1)
    spans = [event for event in events if event["ph"] == "X"]
    period = max(span["ts"] + span["dur"] for span in spans) - min(span["ts"] for span in spans)
    pieces = SHIFTED.split(text[first : after - 1])
    numbers = list(map(int, pieces[2::3]))
    steps = [period if key.startswith('"ts"') else 100 if "#" in key else 10**6 for key in pieces[1::3]]
    with path.open("w") as file:
        file.write(text[:first])
        for turn in range(max(1, round(megabytes * 1e6 / len(text)))):
            pieces[2::3] = [str(number + turn * step) for number, step in zip(numbers, steps, strict=True)]
            file.write(("," if turn else "") + "".join(pieces))
        file.write(text[after - 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=SOURCE, help="a PyTorch trace, in whole microseconds")
    parser.add_argument("--sizes", type=float, nargs="+", default=[25, 100, 500, 2000], help="in MB")
    parser.add_argument("--peer-up-to", type=float, default=100, help="the largest size for the peer, in MB")
    parser.add_argument("--dir", type=Path, help="where to write the traces")
    parser.add_argument("--program", type=Path, default=PROGRAM)
    arguments = parser.parse_args()
    for megabytes in arguments.sizes:
        with tempfile.TemporaryDirectory(dir=arguments.dir) as folder:
            path = Path(folder) / "trace.json"
            write_repeated(arguments.source, megabytes, path)
            size = path.stat().st_size / 1e6
            own = min(cost_of([arguments.program, "profile", path, "--json"])[0] for _ in range(3))
            print(f"{size:.0f} MB: profile {own}; {size / own.wall_s:.0f} MB/s", flush=True)
            if megabytes > arguments.peer_up_to:
                continue
            whole, output = cost_of([sys.executable, "-c", PEER, folder])
            wall_s, cpu_s = map(float, output.splitlines()[-1].split())
            print(
                f"  HolisticTraceAnalysis {Cost(wall_s, cpu_s, whole.peak_bytes)}:"
                f" {wall_s / own.wall_s:.1f} times the time, {cpu_s / own.cpu_s:.1f} times the CPU time,"
                f" {whole.peak_bytes / own.peak_bytes:.1f} times the memory"
            )


if __name__ == "__main__":
    main()
