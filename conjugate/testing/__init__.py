"""The laws that every conjugate family obeys, and hypothesis strategies for any family."""

from conjugate.analysis.extras import optional

optional("hypothesis", "testing")

from conjugate.testing import strategies  # noqa: E402
from conjugate.testing.checking import LAWS, check_family, parametrize_with_laws  # noqa: E402

__all__ = ["LAWS", "check_family", "parametrize_with_laws", "strategies"]
