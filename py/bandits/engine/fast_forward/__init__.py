"""Algorithms that advance an index policy by many rounds at once, to exactly the pulls of stepping."""
