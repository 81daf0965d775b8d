"""Whether the model and the prior can be trusted."""
