"""The inputs and outputs of the networks that read a screen. Training uses the same code."""
