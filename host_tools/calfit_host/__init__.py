"""Host tools for calfit."""
