"""Runs a Slurm cluster whose nodes are Compute Engine VMs. Python 3.6 and its standard library only."""
