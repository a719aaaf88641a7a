"""The `clusterplane` command."""
