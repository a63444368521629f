"""Trains the networks that turn a request into a query and resolve its references."""
