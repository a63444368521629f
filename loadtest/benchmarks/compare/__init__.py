"""The side-by-side benchmark: the gateway and its peers in turn, on the same screens."""
