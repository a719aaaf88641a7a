"""Machines, accelerators and topologies."""
