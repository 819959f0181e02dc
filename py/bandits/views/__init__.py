"""Tables, charts and sentences as plain data, and their renderers."""
