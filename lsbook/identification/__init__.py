"""Difference equations: the model `ARMAX`, and the `estimators` `arx`, `els` and `pem`.

A `record` of a plant is checked, and written as a `regression` on its past. `extended` is the
recursion of `els`, and `prediction_error` the search of `pem`.
"""
