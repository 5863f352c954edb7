"""Reading recordings. Importing these modules loads nothing heavier than PyAV."""
