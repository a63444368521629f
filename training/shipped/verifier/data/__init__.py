"""The screens and requests that the verifier learns from."""
