import os
import subprocess

import pytest
from pages import ROOT
from stand_ins import stock


@pytest.fixture
def home(tmp_path, trace):
    stock(tmp_path, trace)
    return tmp_path


@pytest.fixture
def shell(home):
    """Runs a line as a user would type it, in a home folder of stand-ins."""
    variables = {
        "PATH": f"{ROOT}/build/bin:{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "SPILLCAST_CATALOGUE": str(home / ".config/spillcast"),
        "LC_ALL": "C.UTF-8",
    }

    def shell(line):
        return subprocess.run(
            ["bash", "-c", line],
            cwd=home,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    return shell
