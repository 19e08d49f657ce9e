"""Will a model fit a GPU, how fast will it run, why, and what should change.

>>> import spillcast
>>> spillcast.predict(model="opt-175b", gpu="rtx-4090", ram="512GiB")["bottleneck"]
'link'

Every answer is made of dicts and lists, with the keys of the command's `--json`.
"""

from ._commands import plan, predict, profile, replay, sweep
from ._errors import BadInput, Error, SpillcastWarning
from ._native import __version__

__all__ = [
    "BadInput",
    "Error",
    "SpillcastWarning",
    "__version__",
    "plan",
    "predict",
    "profile",
    "replay",
    "sweep",
]
