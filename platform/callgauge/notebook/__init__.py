"""A study's data as arrays and data frames, for analyses of your own."""
