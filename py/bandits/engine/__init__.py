"""The simulation engine. It steps round by round, and fast-forwards where that gives identical pulls."""
