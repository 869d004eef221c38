"""Neural nets that train together, as one stack of weights, on a CPU or a GPU."""
