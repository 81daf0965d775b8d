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
CLOSED_FORM, RUNS = f"{MODELS}' closed-form Beta", {"rtol": 1e-6}

# name: (the work, the peer, the speed ratio aimed at, how closely the answers must agree)
ROWS = {
    "interval": ("one update, then a 95% interval", MODELS, 40, EXACT),
    "log_predictive": ("one update, then a log predictive", MODELS, 35, EXACT),
    "thirty_rows": ("an update on 30 rows, then an interval", MODELS, 18, EXACT),
    "observe": ("200 times `observe`, then read the posterior and the score", MODELS, 25, EXACT),
    "observe_weights": ("the same with `weights=`", MODELS, 8, EXACT),
    "observe_window": ("the same with a window", MODELS, 8, EXACT),
    "observe_half_life": ("the same with a half-life", MODELS, 8, EXACT),
    "trajectory": ("trajectory of 1e6", f"{MODELS}, in a loop", 30, EXACT),
    "normal": ("1e7 Normal values", MODELS, 2, EXACT),
    **{
        name: (f"1e7 int64 counts, {name.replace('_', ' ')}", "a bare `np.sum`", 0.15, EXACT)
        for name in ("poisson", "binomial", "geometric", "negative_binomial", "categorical")
    },
    "intervals": ("95% intervals of 1e5 Betas", MODELS, 2, EXACT),
    "one_unknown": ("`GammaShape`: an update and an interval", CLOSED_FORM, 0.1, EXACT),
    "two_unknowns": ("`GammaShapeRate`: the same", CLOSED_FORM, 0.00334, EXACT),
    "double_integral": ("`BetaShapes`, by a double integral", CLOSED_FORM, 0.00334, EXACT),
    "regression": ("regression, 1e6 x 20", MODELS, 0.9, EXACT),
    "regression_1": ("regression, one more row of 20, as an array", "bayesianbandits", 3, EXACT),
    "regression_10": ("regression, ten more rows", "bayesianbandits", 3, EXACT),
    "thompson": ("a round of Thompson sampling, 10 arms", "bayesianbandits", 15, EXACT),
    "groups": ("1e7 rows into 1e5 groups", f"pandas, then {MODELS}", 4, EXACT),
    "text_groups": ("the same, with text keys", f"pandas, then {MODELS}", 1, EXACT),
    **{
        f"compare_{n}": (f"P(best) and loss, {n} arms", "bayesian-testing", 10, SAMPLED)
        for n in (2, 5, 20)
    },
    "lift": ("P(best), loss and a 95% lift interval, 2 arms", "bayesian-testing", 4, SAMPLED),
    "lifts": ("the same for 1,000 segments", "bayesian-testing, in a loop", 20, SAMPLED),
    "changepoints": ("change points of 20,000 rows, run limit 200", "fast-bocpd", 2, RUNS),
    "detector_200": (
        "a detector read after each of 3,000 rows, limit 200",
        "fast-bocpd",
        0.25,
        RUNS,
    ),
    "detector_1000": ("the same, limit 1000", "fast-bocpd", 0.7, RUNS),
    "start": ("start Python, import, ask", MODELS, 3, EXACT),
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
        missed = ", missed" if ratio < target else ""
        print(f"| {work} | {peer} | {times} | {ratio:.3g}x | {target}x{missed} |", flush=True)


if __name__ == "__main__":
    main()
