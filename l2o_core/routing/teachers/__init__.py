"""Fast heuristics that label generated instances for imitation. No shipped solver calls them."""
