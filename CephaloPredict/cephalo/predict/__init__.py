"""Predicting the mandible: models, intervals, harmony, surfaces and reconstruction."""
