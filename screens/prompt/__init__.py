"""What a model is shown: families, views and chat templates."""
