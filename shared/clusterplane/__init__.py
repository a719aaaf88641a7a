"""Clusterplane: Cluster Toolkit blueprints, run by a serverless control plane."""

__version__ = "0.1.0"
