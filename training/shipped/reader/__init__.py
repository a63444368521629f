"""Fits what checks answers and statements: the span scorer and the logistic scorers."""
