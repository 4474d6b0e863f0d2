"""Everything that talks to a board: finding it, the link, flashing, and running calfit there."""
