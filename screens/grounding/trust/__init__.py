"""How far the verifier's chances can be trusted. `training.shipped.verifier` fits this on held-out apps."""
