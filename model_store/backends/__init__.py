"""Where a store keeps its bytes: a folder or S3."""
