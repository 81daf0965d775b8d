"""Versioned JSON for everything that has state. The manual's page on saving defines the format."""

from conjugate.saving.beliefs import read_belief, write_belief
from conjugate.saving.documents import Saveable, dumps, load, loads, save
from conjugate.saving.labels import read_labels, write_label
from conjugate.saving.summaries import read_count, read_statistics, write_statistics
from conjugate.saving.values import Node, write_real

__all__ = [
    "Node",
    "Saveable",
    "dumps",
    "load",
    "loads",
    "read_belief",
    "read_count",
    "read_labels",
    "read_statistics",
    "save",
    "write_belief",
    "write_label",
    "write_real",
    "write_statistics",
]
