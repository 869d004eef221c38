"""The sampler: it makes bags, and knows no learner or label."""

from bagging_core.sampling.bags import Bags, resolve_size

__all__ = ["Bags", "resolve_size"]
