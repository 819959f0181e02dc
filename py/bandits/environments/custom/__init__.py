"""A user's own environment: its public interface, its loader, and its adapter to the engine."""
