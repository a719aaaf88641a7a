"""Google Cloud on loopback: the real functions, clients, Terraform and Kubernetes around simulated APIs."""
