"""Written against release 0.1, and never to be changed."""

import math
from pathlib import Path

import spillcast

stored = Path(__file__).parent
scenario = stored / "scenario.toml"

prediction = spillcast.predict(scenario, output=2, settings={"plan.prefetch": 1})
assert {
    "fits",
    "total_s",
    "tokens_per_s",
    "peak_gpu_bytes",
    "busy",
    "range",
    "assumptions",
} <= prediction.keys()
assert prediction["bottleneck"] == "link"
# 13.3 GB of weights cross a link of 10 GB/s for each token.
assert math.isclose(prediction["decode_tokens_per_s"], 10 / 13.3, rel_tol=0.05)

plans = spillcast.plan(scenario, output=2, for_engine="llama.cpp", goal="latency", margin="1 GiB", target=1)
assert {"scenario", "command", "total_s"} <= plans["best"].keys()
assert {"alternatives", "advice"} <= plans.keys()

rows = spillcast.sweep(scenario, vary={"job.batch": [1, 2]}, output=2)
assert [(row["job.batch"], row["fits"]) for row in rows] == [(1, True), (2, True)]

profile = spillcast.profile(stored / "recording.json")
assert profile["devices"][0]["copy_busy_ns"] == 4_000_000
assert isinstance(profile["findings"], list)

replay = spillcast.replay(stored / "recording.json", speed={"link": 2})
assert math.isclose(replay["measured_s"], 0.005)
assert math.isclose(replay["replayed_s"], 0.003, rel_tol=0.05)

try:
    spillcast.predict(model="no such model")
except spillcast.BadInput:
    print("ok")
