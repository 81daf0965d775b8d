"""What a stream remembers, and how it forgets."""
