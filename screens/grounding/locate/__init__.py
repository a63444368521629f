"""Which element a request in plain words means, if any."""
