"""The engine for a laptop: transformers in the gateway's process."""
