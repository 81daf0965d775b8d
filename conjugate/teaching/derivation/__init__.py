"""The working behind an update, with the user's own numbers."""

from conjugate.teaching.derivation.checking import check_derivation
from conjugate.teaching.derivation.explaining import explain
from conjugate.teaching.derivation.page import Derivation

__all__ = ["Derivation", "check_derivation", "explain"]
