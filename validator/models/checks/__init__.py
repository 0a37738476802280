"""Whether the scores can be those of the production model."""
