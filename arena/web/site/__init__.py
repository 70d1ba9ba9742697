"""The contest site. docs/site.md lists its routes and limits; server.py puts the parts together."""
