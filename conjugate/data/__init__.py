"""The only reader of users' data."""
