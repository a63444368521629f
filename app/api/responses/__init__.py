"""OpenAI's Responses API, without stored state, as an adapter on chat."""
