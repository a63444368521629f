"""What a request says: its words, its meaning and its task."""
