"""A job request and a cluster's shape to a JobSet; the status of a JobSet."""
