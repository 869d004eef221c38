"""The sampler: it makes bags, and knows no learner or label."""

from bagging_core.engine.sampling.bags import (
    Bags,
    ResampledBags,
    at_most,
    bag_seed,
    resolve_size,
    share_for,
)

__all__ = ["Bags", "ResampledBags", "at_most", "bag_seed", "resolve_size", "share_for"]
