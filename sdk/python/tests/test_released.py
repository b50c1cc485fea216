"""The scripts that are frozen in test/released, against today's gateway and today's SDK."""

import runpy
from pathlib import Path

import pytest
from conftest import COMMAND

import rille

RELEASES = sorted((Path(__file__).parents[3] / "test" / "released").glob("[0-9]*"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_script_for_a_released_sdk_runs_on_todays(release, model, serve, tmp_path):
    """It runs in the scratch home that `serve` sets up."""
    script = runpy.run_path(str(release / "script.py"))
    model.replies += script["REPLIES"]
    script["run"](rille, COMMAND, {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"})
    assert (Path("allowed").exists(), Path("refused").exists()) == (True, False)
