class Error(Exception):
    """A failure. The message names the place, the cause and the fix."""

    __module__ = "spillcast"


class BadInput(Error, ValueError):
    """A mistake in a file or an argument. A job that does not fit is an answer, and raises nothing."""

    __module__ = "spillcast"


class SpillcastWarning(UserWarning):
    """What the command line would print to standard error."""

    __module__ = "spillcast"
