"""Trains resources/disentangler.npz. docs/models.md has its card."""
