"""The runs of the check, the most telling first, since time may run out."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Case:
    model: str = "opt-1.3b"
    batch: int = 1
    memory: str = "pinned"
    prefetch: int = 1
    prompt: int = 128
    output: int = 8

    @property
    def name(self) -> str:
        return f"{self.model}_batch{self.batch}_{self.memory}_prefetch{self.prefetch}"

    def flags(self) -> list[str]:
        flags = [f"--{key}={getattr(self, key)}" for key in ("model", "batch", "prompt", "output")]
        settings = [f"weights={self.memory if self.memory in ('gpu', 'disk') else 'ram'}"]
        if self.memory not in ("gpu", "disk", "ram"):
            settings.append(f"host_memory={self.memory}")
        for setting in [*settings, f"prefetch={self.prefetch}"]:
            flags += ["--set", f"plan.{setting}"]
        return flags


@dataclass(frozen=True)
class Training(Case):
    """`memory` is where the saved activations lie."""

    model: str = "resnet-18"
    batch: int = 64
    memory: str = "gpu"
    recompute: str = "none"

    @property
    def name(self) -> str:
        return f"{self.model}_train_batch{self.batch}_{self.memory}_recompute-{self.recompute}"

    def flags(self) -> list[str]:
        settings = ["job.kind=train", f"plan.activations={self.memory}", f"plan.recompute={self.recompute}"]
        return [
            f"--model={self.model}",
            f"--batch={self.batch}",
            *(f"--set={setting}" for setting in settings),
        ]


def grid(device: str, quick: bool) -> list[Case]:
    first = Case(memory="pinned" if device == "cuda" else "disk")
    if quick or device == "cpu":
        first = replace(first, model="opt-125m", prompt=8, output=2)
    cases = [first, replace(first, memory="gpu" if device == "cuda" else "ram")]
    resident = Training() if device == "cuda" else Training(batch=8, memory="ram")
    spilled = replace(resident, memory="ram" if device == "cuda" else "disk")
    if quick:
        return [*cases, replace(spilled, model="small-cnn")]
    cases += [resident, spilled, replace(resident, recompute="sqrt")]
    cases += [replace(first, prefetch=depth) for depth in (0, 2, 4)]
    cases += [replace(first, batch=batch) for batch in (8, 32)]
    if device == "cuda":
        kinds = ("pageable", "mmap", "registered", "zero-copy", "disk", "managed")
        cases += [replace(first, memory=kind) for kind in kinds]
        cases.append(replace(first, memory="managed", prefetch=0))
    models = ("gpt2", "qwen2.5-0.5b", "llama-3.2-1b")
    return cases + [replace(first, model=model, batch=batch) for model in models for batch in (1, 16)]
