"""The thesis's dialogue models, trained from a coarsen data set. See examples/README.md."""
