"""From the mapped arrays to a model: dialogues, batches and the order in which they come."""
