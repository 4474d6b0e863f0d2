"""Scripts for `mpremote run`. Copy one, and edit the settings at its top."""
