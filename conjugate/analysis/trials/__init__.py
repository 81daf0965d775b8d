"""When to stop observing: rules, optimal plans, and planning a test of two arms."""
