import pytest

import conjugate as cj
from conjugate import registry
from tests.plugins import GammaMaxwell


@pytest.fixture(autouse=True)
def _registered_plugin(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    cj.register("gamma-maxwell")(GammaMaxwell)
