"""The simulated Google APIs, one to a file or folder. Each names the discovery methods that it serves."""
