"""What writes a data set: the driver, its tasks, the vocabularies and the splits."""
