"""The data set on disk: its layout, and how it is built and verified."""
