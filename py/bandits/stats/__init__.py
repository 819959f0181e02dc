"""Statistical formulas: arrays in, arrays out."""
