"""From objects in a bucket to a reviewed, immutable snapshot."""
