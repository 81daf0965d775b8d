"""The public names, and the keywords that covariates must not clash with."""

import ast
import pkgutil
from pathlib import Path

import conjugate as cj
from conjugate.beliefs.definition import FRAMEWORK_KEYWORDS


def test_every_keyword_beside_covariates_is_reserved():
    for path in Path(cj.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.arguments) and getattr(node.kwarg, "arg", "") == "covariates":
                assert {it.arg for it in node.args + node.kwonlyargs} <= FRAMEWORK_KEYWORDS, path


def test_every_export_loads_and_no_module_shares_a_name():
    assert all(callable(getattr(cj, name)) for name in set(cj.__all__) - {"Real", "Numbers"})
    assert set(cj.__all__) <= set(dir(cj))
    modules = {it.name for it in pkgutil.iter_modules(cj.__path__)}
    of_conjugate_models = {"models", "distributions", "helpers", "plot", "interactive", "slice"}
    assert not modules & {*cj.__all__, *of_conjugate_models, "_typing"}
