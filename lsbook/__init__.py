"""Least squares for the course: every estimator works on a triangular factor of [X | y]."""

from lsbook.batch.estimators import RankWarning, constrained, ols
from lsbook.batch.general import gls
from lsbook.batch.nonlinear import nonlinear
from lsbook.fit import Fit
from lsbook.identification.armax import ARMAX
from lsbook.identification.estimators import arx, els, pem
from lsbook.recursion.estimators import RecursiveLS, recursive
from lsbook.recursion.path import Path
from lsbook.validation import binary_input, compare_orders, input_correlation, whiteness

__all__ = [
    "ols", "constrained", "gls", "nonlinear", "Fit", "RankWarning",
    "recursive", "RecursiveLS", "Path",
    "arx", "els", "pem", "ARMAX",
    "binary_input", "compare_orders", "input_correlation", "whiteness",
]  # fmt: skip
