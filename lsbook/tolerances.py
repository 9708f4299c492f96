"""Every threshold of the estimators, and what it separates."""

import sys

EPS = sys.float_info.epsilon

# What counts as zero

#: A dependent column from an independent one. Multiplied by max(p, √n), for columns of length 1.
RANK = 8 * EPS
#: The rounding of one elimination or rotation from a real entry, beside the terms behind it.
ROUNDING = 16 * EPS
#: The same in a combination of several columns.
ACCUMULATED = 8 * ROUNDING
#: The same after a whole back substitution, whose errors add up.
SUBSTITUTED = 100 * ROUNDING
#: A sum that cancels in exact arithmetic from one that does not, when its terms come from a fit
#: or were typed in, and so may have only half their digits.
CANCELLED = 1e-8
#: A column's share in a dependence that rounding might explain, from one that it never does.
SHARE = 1e-6
#: A row's weighted square that may be rounding, and is looked into, from one that clearly is not.
SUSPECT = 1e-10
#: Constraints that repeat each other from ones that conflict, beside the size of their terms.
CONFLICT = 1e-12
#: An exact fit from a noisy one: rounding the data moves y by this much of the terms of Xβ.
EXACT_FIT = 2 * EPS
#: The rounding in a recursion's residual from noise worth modelling, beside the largest output.
NOISELESS = 256 * ROUNDING
#: An input that does not excite from one that does. A computed sinusoid has errors far above EPS.
UNEXCITED = 1e-9
#: A leading coefficient that SciPy drops from a transfer function from one that it keeps.
SCIPY_ZERO = 1e-14
#: No degree of freedom from some. A vague prior leaves a sliver, from which σ² cannot be learnt.
LEAST_DOF = 0.01

# When a batch fit is good enough

#: A last step of refinement from one that calls for another, beside the estimate.
REFINED = 1e-11
#: A fit that is refined in ordinary precision from one that needs twice that: it has this many
#: noisy rows to average the rounding out, and its scaled columns magnify errors by less than this.
MANY_ROWS, MILD_MAGNIFICATION = 10_000, 20
#: An equation solved for one of its larger coefficients, which loses few digits, from any other.
MILD_MULTIPLIER = 16

# The search of `pem`, whose cost is a negative log-likelihood

#: A step that no longer matters from one that does, in standard errors.
NEGLIGIBLE_STEP = 1e-3
#: A step that is halved from one that is taken: its fall in cost, beside what its slope promised.
SUFFICIENT_FALL = 0.1
#: A fall in cost near the minimum, where the curvature can be learnt, from one far away.
LARGE_FALL = 1.0

# The covariance V of `gls`

#: A V that is plainly positive definite from one that needs pivoting: the least standard deviation
#: of a row given those before it, beside the largest. Also an X that plainly has full rank after
#: whitening from one that may not: the reciprocal of its magnification.
PLAINLY_DEFINITE = 1e-3
#: A row with no error from one with little: its standard deviation beside the median.
NO_ERROR = 1e-13
#: A combination of rows with no error that says something from one that is rounding.
EMPTY_ROW = 4 * ROUNDING
#: An error that the variance taken for zero can explain from one that it cannot, as a multiple.
LEEWAY = 10
#: The rounding in a computed covariance from a real entry, beside its largest entry.
STRAY_COVARIANCE = 1e-14

# `nonlinear`, whose residuals are measured beside the length of y

#: The change in the fit over a central difference, which balances rounding against curvature.
STEP = 1e-5
#: A change in a model's values that rounding might explain from a real one, as a multiple of EPS.
BLUR = 1000
#: A minimum from a slope: the share of the residuals that a Gauss–Newton step would still remove.
SETTLED = 1e-5
#: The error of a derivative found by differences from a real entry, beside the largest.
DERIVATIVE = 1e-3
#: Residuals that can be compared from those of a step that overflowed or left the model's domain.
FAR = 1e100

# The range of floating point

#: Sums of squares that a reflection can multiply together from those that must be rescaled first.
SAFE_SQUARES = 1e60
#: Sums of squares that a recursion can keep from those that would underflow or overflow.
TINY, HUGE = 1e-290, 1e290
#: A weighted value whose square leaves room below HUGE from one that a recursion refuses.
LARGEST = 1e130

# The clock

#: A regular step of the clock from an irregular one, and that from a hole, by how much it differs
#: from the usual step. Calendar months differ by less.
JITTER, HOLE = 0.1, 0.5
#: Even times that were rounded from uneven ones, by how far they and their steps stray
#: from even, in steps.
ROUNDED_TIME = 0.4
