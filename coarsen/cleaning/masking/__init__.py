"""`--mask`: put a placeholder in the place of personal values. Each kind has a module."""
