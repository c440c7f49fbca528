"""What the learned methods share: checkpoints and the training loop."""
