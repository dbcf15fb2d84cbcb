"""The thesis's dialogue models, trained from a coarsen data set. See docs/training.md."""
