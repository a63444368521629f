"""Finds the elements that a clause means. Training uses the same code for its inputs."""
