"""What the records of each format mean."""
