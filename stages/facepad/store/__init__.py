"""Where results and downloaded weights are kept, and the formats they are kept in."""
