"""Writing a built data set in the forms that other tools read."""
