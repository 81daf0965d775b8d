"""From beliefs to decisions and checks, through the protocol alone."""
