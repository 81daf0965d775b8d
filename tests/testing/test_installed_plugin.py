"""The sample plugin, installed as a stranger's would be. This needs a package index."""

import os
import shutil
import subprocess
import venv

from tests.plugins import SAMPLE_PLUGIN

ROOT = SAMPLE_PLUGIN.parents[2]

SESSION = """
import sys
import conjugate as cj
from conjugate.testing import check_family

assert "gamma-maxwell" in cj.families()
assert "gamma_maxwell" not in sys.modules
family = cj.family("gamma-maxwell")
for module in cj, sys.modules["gamma_maxwell"]:
    assert module.__file__.startswith(sys.prefix), module.__file__
check_family(family, max_examples=5)
print(cj.loads(cj.dumps(family(shape=2, rate=1).update([1, 3]))))
"""


def test_the_sample_is_at_most_40_lines():
    files = [SAMPLE_PLUGIN / "pyproject.toml", *SAMPLE_PLUGIN.glob("*.py")]
    assert sum(len(file.read_text().splitlines()) for file in files) <= 40


def test_it_is_found_by_name_in_a_fresh_environment_and_obeys_the_laws(tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    venv.create(tmp_path / "env", with_pip=True)
    python = shutil.which(
        "python", path=tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    )
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", ROOT, SAMPLE_PLUGIN)
    library, plugin = sorted((tmp_path / "wheels").glob("*.whl"))
    run(python, "-m", "pip", "install", "--no-compile", f"{library}[testing]", plugin)
    assert run(python, "-c", SESSION).strip() == "GammaMaxwell(shape=5, rate=6)"
