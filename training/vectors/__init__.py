"""The recipe for resources/vectors.npz."""
