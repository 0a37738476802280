"""A model behind a scoring service."""
