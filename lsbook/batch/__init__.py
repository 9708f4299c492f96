"""All the data at once: `ols` and `constrained`, `gls` (in `general`), and `nonlinear`.

A fit takes four steps, which `estimators.fit_rows` puts together: factor (`householder`), solve
(`solution`, which also judges the rank, with `constraints`), refine (`refinement`) and report.
`whitening` factors the V of `gls`, and `hypothesis` serves the F test.
"""
