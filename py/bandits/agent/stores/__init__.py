"""Where an agent keeps its choices, and the journal through which processes share its model."""
