"""Looking into a built data set: SQL, statistics, single dialogues and the HTML report."""
