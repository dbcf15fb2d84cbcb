"""Read the files that people hold, as batches of messages."""
