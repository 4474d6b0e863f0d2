"""What the host runs on a board. It is sent with each connection and never installed."""
