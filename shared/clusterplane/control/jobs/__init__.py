"""The `clusterplane-jobs` commands, and the records that outlive a JobSet."""
