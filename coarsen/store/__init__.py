"""The data set on disk: its layout, its manifest, and how it is opened and verified."""
