"""The stages of a request from decoded input to reply, with their caches and limits."""
