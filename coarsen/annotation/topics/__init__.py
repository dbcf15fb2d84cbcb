"""Topics: the vectors of messages, and the folder that says where each topic lies."""

TOPIC = "topic"
"""The name of the scheme and of its stream."""
ENDING = "_topic"
NO_TOPIC = "no_topic"
