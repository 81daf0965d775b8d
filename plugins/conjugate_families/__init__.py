"""The shipped families."""
