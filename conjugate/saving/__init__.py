"""Versioned JSON for everything that has state. The manual's page on saving defines the format."""

from conjugate.saving.beliefs import read_belief
from conjugate.saving.documents import Saveable, read
from conjugate.saving.labels import read_labels, write_label
from conjugate.saving.summaries import read_statistics
from conjugate.saving.values import Node

__all__ = [
    "Node",
    "Saveable",
    "read",
    "read_belief",
    "read_labels",
    "read_statistics",
    "write_label",
]
