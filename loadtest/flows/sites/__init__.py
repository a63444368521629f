"""Django sites with a little data. Each runs in an environment of its own: python -m SITE PORT DATABASE"""
