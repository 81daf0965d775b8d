"""Which axes of an argument are its rows, which belong to the batch, and which to one value."""

import numpy as np

from conjugate.data.columns import Source
from conjugate.numerics.arrays import Array, Shape


def lined_up(values: Array, source: Source, table: Shape, event: Shape, paired: bool) -> Array:
    """The values with an axis for the rows, those of the batch, and then their own.

    ``table`` is ``(rows, *batch)``. The data set the number of rows, and the rest must follow it.
    If ``paired``, the data too may leave out axes of the batch.
    """
    given, is_data, rows, batch = values.shape, source.name == "data", table[0], table[1:]
    leading = len(given) - len(event)
    source.given_axes = leading, len(event)
    if given == (0,) or (given == (rows,) and event == (1,) and not is_data):  # a flat column
        values, leading, source.given_axes = values.reshape(len(values), *event), 1, (1, 0)
    elif given[1:] == (1,) and not event and not batch:  # a table of one column
        values, leading, source.given_axes = values[:, 0], 1, (1, 0)
    elif leading == 0 and (not (event and batch) if is_data else rows == 1):  # a single row
        values, leading = values[None], 1
    elif not given and not event:  # one number for every row
        values, leading = np.broadcast_to(values, rows), 1
    elif not 0 < leading <= len(table) or (is_data and leading < len(table) and not paired):
        raise _misshapen(source, given, table, event, paired)
    if values.shape[leading:] != event:
        raise source.fault(
            f"has rows of shape {values.shape[leading:]}, "
            f"but the belief's dimension calls for {event}"
        )
    if not batch:
        return values
    shape: Shape = values.shape[:leading] + (1,) * (len(table) - leading)
    for own, full in zip(shape[1:], batch, strict=True):
        if own != full and 1 not in (own, full):
            raise _misshapen(source, given, table, event, paired)
    return values.reshape(shape + event)


def _misshapen(source: Source, given: Shape, table: Shape, event: Shape, paired: bool) -> Exception:
    wanted = str(("rows", *table[1:], *event)).replace("'", "")
    complaint = f"has shape {given}, but must have shape {wanted}"
    if source.name != "data":
        complaint += f": the length of data is {table[0]}"
    elif table[1:] and not paired:
        complaint += (
            f", for a batch of shape {table[1:]}. Use update_each(data) to give each belief "
            "its own row, or data[:, None] to give every row to all of them"
        )
    return source.fault(complaint)
