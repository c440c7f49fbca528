"""Q-Mamba+, our own controller, and the optimizer that it steers for `minimize`."""
