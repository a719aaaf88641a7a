"""Cluster Toolkit's validators, by their own names."""
