"""scikit-learn's neighbours, linear models and SVMs, with the work that members share done once."""
