"""MA-DAC: four agents that configure MOEA/D while it runs (Xue et al., NeurIPS 2022)."""
