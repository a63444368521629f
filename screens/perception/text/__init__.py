"""Reading the text on a screen."""
