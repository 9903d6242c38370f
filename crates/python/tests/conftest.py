import json
import pathlib
import subprocess
import sys

import cobra
import pytest


@pytest.fixture(scope="session")
def models():
    """The folder of the models that ship with cobrapy."""
    return pathlib.Path(cobra.__file__).parent / "data"


@pytest.fixture
def textbook(models):
    return cobra.io.read_sbml_model(models / "textbook.xml.gz")


@pytest.fixture
def command(tmp_path):
    def run(*arguments):
        line = [sys.executable, "-m", "isotrope", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(line, cwd=tmp_path, check=True, capture_output=True).stdout)

    return run
