"""Checks of the built command against other programs. MENDOV names the executable."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture
def mendov(tmp_path):
    def run(*arguments):
        command = [os.environ.get("MENDOV", ROOT / "target/release/mendov"), *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
