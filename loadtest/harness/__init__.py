"""What the tests and benchmarks share: real servers, tiny models and installed programs."""
