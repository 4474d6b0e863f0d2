"""Scripts for `mpremote run`."""
