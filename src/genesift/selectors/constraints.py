"""scikit-learn's checks of parameters. They are private there, so only this module imports them."""

from sklearn.utils._param_validation import Interval, StrOptions, validate_params

__all__ = ["DEVICE", "Interval", "StrOptions", "validate_params"]

DEVICE = StrOptions({"auto", "cpu", "gpu"})
