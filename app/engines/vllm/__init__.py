"""The engine for production: vLLM servers, and our plugin inside them."""
