"""Load and call a user's Python code, and report its failures. Custom rules and environments share this."""
