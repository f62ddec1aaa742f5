"""Regression voting on learned features: a whole-head network, then one that refines each point."""
