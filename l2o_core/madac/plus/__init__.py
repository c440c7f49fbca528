"""MA-DAC+: agents that configure MOEA/D on any box-bounded problem, without its Pareto front."""
