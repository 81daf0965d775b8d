"""Change points, with hindsight and as the data arrive."""
