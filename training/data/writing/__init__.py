"""Writing samples, from templates or by a teacher model."""
