"""A family's data and covariates as the columns of a table."""

import numpy as np


def as_table(data, covariates):
    """The columns, and the arguments of ``update_groups`` that name them."""
    columns, arguments = {}, {}
    for name, values in {"value": data, **covariates}.items():
        if np.ndim(values) == 0:
            arguments[name] = values
        elif np.ndim(values) == 1:
            columns[name], arguments[name] = list(values), name
        else:
            elements = {f"{name}{i}": element for i, element in enumerate(np.transpose(values))}
            columns |= elements
            arguments[name] = list(elements)
    return columns, arguments
