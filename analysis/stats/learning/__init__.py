"""The fits behind signatures: lasso, survival forest and logistic regression."""
