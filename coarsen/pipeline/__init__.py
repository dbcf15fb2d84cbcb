"""The one loop that reads, cleans and annotates, and the functions that stream through it."""
