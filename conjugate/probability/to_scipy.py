"""Our distributions as frozen ``scipy.stats`` ones."""

from typing import Any

import numpy as np

from conjugate.errors import UnsupportedError


def freeze(distribution: Any) -> Any:
    """scipy's own counterpart if there is one; else a frozen distribution that asks ours."""
    from scipy import stats

    if form := distribution._scipy_form():
        return getattr(stats, form[0])(*form[1:])
    if distribution.batch_shape:
        raise UnsupportedError(
            f"scipy.stats has no {type(distribution).__name__}, and can wrap only one at a time, "
            f"but the batch shape is {distribution.batch_shape}"
        )
    density = "pmf" if distribution.discrete else "pdf"
    names = density, f"log{density}", "cdf", "logcdf", "sf", "logsf", "ppf", "isf", "entropy"
    methods: dict[str, Any] = {f"_{n}": staticmethod(getattr(distribution, n)) for n in names}
    methods["_stats"] = lambda _: (np.float64(distribution.mean()), distribution.var(), None, None)

    def draw(_: Any, size: Any = None, random_state: Any = None) -> Any:
        # scipy passes a RandomState, which older NumPy cannot make a Generator of.
        return distribution.rvs(size, int.from_bytes(random_state.bytes(16)))

    methods["_rvs"] = draw
    kind = stats.rv_discrete if distribution.discrete else stats.rv_continuous
    name = type(distribution).__name__
    low, high = distribution.support()
    if not distribution.discrete and distribution.cdf(low) > 0:  # scipy would miss the atom there
        low = np.nextafter(low, -np.inf)
    frozen = type(name, (kind,), methods)(a=low, b=high, name=name)()
    frozen.__reduce_ex__ = lambda _: (freeze, (distribution,))  # pickle cannot name the new class
    return frozen
