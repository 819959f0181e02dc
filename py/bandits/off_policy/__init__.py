"""What a log that was already gathered can tell."""
