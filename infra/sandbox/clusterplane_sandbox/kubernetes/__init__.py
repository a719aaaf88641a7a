"""The Kubernetes behind each sandbox cluster: a real control plane, with simulated nodes and add-on controllers."""
