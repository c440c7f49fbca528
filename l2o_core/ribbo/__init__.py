"""RIBBO, its behaviour algorithms and baselines, and RIBBO+. Everything here minimises over [-1, 1]^d."""
