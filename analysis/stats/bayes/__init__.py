"""The Bayesian log-normal model, by Gibbs sampling."""
