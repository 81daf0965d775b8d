"""Time every row beside its peer: ``python tests/benchmarks/run.py [row ...]``.

Run it on an idle machine. The peers are installed into .venv-peers on first use, because
conjugate-models also imports as ``conjugate``.
"""

import compileall
import json
import subprocess
import sys
import venv
from operator import itemgetter
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
PEERS = [
    "conjugate-models==0.14.0",
    "bayesianbandits==1.5.0",
    "bayesian-testing==0.10.0",
    "fast-bocpd==1.0.0",
    "pandas",
    "pyarrow",
]
ROUNDS = 3  # the sides take turns, so that a slow spell of the machine does not fall on one
MODELS, EXACT, SAMPLED = "conjugate-models", {"rtol": 1e-8}, {"atol": 0.015}

# name: (the work, the peer, the speed ratio aimed at, how closely the answers must agree)
ROWS = {
    "interval": ("one update, then a 95% interval", MODELS, 40, EXACT),
    "log_predictive": ("one update, then a log predictive", MODELS, 40, EXACT),
    "observe": ("100,000 `observe` calls", f"{MODELS}, in a loop", 2, EXACT),
    "bare_update": ("one bare update", f"{MODELS}, which checks nothing", 0.5, EXACT),
    "trajectory": ("trajectory of 1e6", f"{MODELS}, in a loop", 30, EXACT),
    "normal": ("1e7 Normal values", MODELS, 2, EXACT),
    "bernoulli": ("1e7 Bernoulli values, int64", "a bare `np.sum`", 0.5, EXACT),
    "intervals": ("95% intervals of 1e5 Betas", MODELS, 2, EXACT),
    "regression": ("regression, 1e6 x 20", MODELS, 1, EXACT),
    "regression_row": ("regression, one more row of 20", "bayesianbandits", 4, EXACT),
    "groups": ("1e7 rows into 1e5 groups", f"pandas, then {MODELS}", 2, EXACT),
    "text_groups": ("the same, with text keys", f"pandas, then {MODELS}", 1, EXACT),
    **{
        f"compare_{n}": (f"P(best) and loss, {n} arms", "bayesian-testing", 5, SAMPLED)
        for n in (2, 5, 20)
    },
    "changepoints_200": ("change points, run limit 200", "fast-bocpd", 2, {"rtol": 1e-6}),
    "changepoints_1000": ("change points, run limit 1000", "fast-bocpd", 4, {"rtol": 1e-6}),
    "start": ("start Python, import, ask", MODELS, 2, EXACT),
}


def peers_python():
    folder = HERE.parents[1] / ".venv-peers"
    python = folder / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *PEERS], check=True
    )
    return python


def measure(python, side, name):
    return json.loads(subprocess.check_output([python, HERE / side, name], cwd=HERE))


def duration(seconds):
    unit, scale = ("µs", 1e6) if seconds < 1e-3 else ("ms", 1e3) if seconds < 1 else ("s", 1)
    return f"{seconds * scale:.3g} {unit}"


def main():
    python = peers_python()
    for folder in "conjugate", "plugins":  # as pip has done for the peers
        compileall.compile_dir(HERE.parents[1] / folder, quiet=1)
    print("| work | beside | ours | theirs | speed ratio | target |\n|---|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or ROWS:
        work, peer, target, tolerance = ROWS[name]
        sides = (sys.executable, "ours.py"), (python, "peers.py")
        rounds = [[measure(*side, name) for side in sides] for _ in range(ROUNDS)]
        ours, theirs = (min(it, key=itemgetter("seconds")) for it in zip(*rounds, strict=True))
        np.testing.assert_allclose(ours["answer"], theirs["answer"], **tolerance, err_msg=name)
        ratio = theirs["seconds"] / ours["seconds"]
        times = f"{duration(ours['seconds'])} | {duration(theirs['seconds'])}"
        missed = ", missed" * (ratio < target)
        print(f"| {work} | {peer} | {times} | {ratio:.3g}x | {target}x{missed} |", flush=True)


if __name__ == "__main__":
    main()
