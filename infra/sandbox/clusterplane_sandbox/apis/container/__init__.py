"""The management API of GKE. The Kubernetes behind each cluster is in `kubernetes`."""
