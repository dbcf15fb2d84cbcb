"""Join single messages into dialogues: by their dialogue's id, by their replies, or by a model."""
