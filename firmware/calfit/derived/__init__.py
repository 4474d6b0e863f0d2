"""Works results out after a solve. The code here may allocate."""
