"""From what the readers give to clean dialogues."""
