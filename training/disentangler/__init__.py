"""Trains resources/disentangler.npz. docs/logs.md has its card."""
