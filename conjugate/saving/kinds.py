"""Classes from higher layers, which a document names. They are imported only when it does."""

from importlib import import_module
from typing import Any

COMBINATORS = {"mixture": "Mixture", "hurdle": "Hurdle"}
TOOLS = {"stream": "SequentialUpdater", "groups": "Groups", "detector": "ChangepointDetector"}


def exported(name: str) -> Any:
    """The class that is ``conjugate.NAME``."""
    return getattr(import_module("conjugate"), name)
