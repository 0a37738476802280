"""One theft as several payments."""
