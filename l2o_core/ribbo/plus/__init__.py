"""RIBBO+: a learned policy that steps from the best point, guided by small surrogate models."""
