"""One JSON file for each kind of board that calfit can identify and flash."""
