"""What is done to a belief as a value: checking, batching, choosing and printing it."""
