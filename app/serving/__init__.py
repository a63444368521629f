"""One request's way from decoded input to reply, with the caches and limits on that way."""
