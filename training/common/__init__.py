"""What several rooms of training need: file formats, caches, process pools and chat servers."""
