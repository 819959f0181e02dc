"""Editors for an experiment's rules, arms and feedback. Each gives its controls and applies their values."""
