"""The sampler: it makes bags, and knows no learner or label."""

from bagging_core.sampling.bags import Bags, resolve_size, share_for
from bagging_core.sampling.thinning import at_most

__all__ = ["Bags", "at_most", "resolve_size", "share_for"]
