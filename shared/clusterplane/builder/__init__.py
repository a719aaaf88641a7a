"""The program that runs inside a build."""
