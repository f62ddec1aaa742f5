"""Fitting prediction models. Forests and the lasso need scikit-learn, networks torch, and searches optuna."""
