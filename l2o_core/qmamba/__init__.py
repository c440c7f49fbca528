"""Q-Mamba (Ma et al., ICML 2025): setting an evolutionary algorithm's hyper-parameters in every generation."""
