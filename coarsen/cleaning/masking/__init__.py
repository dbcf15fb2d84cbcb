"""`--mask`: put a placeholder in the place of personal values.

`masker` rewrites a batch's columns, and `search` finds what to replace. Each kind has a module.
"""
