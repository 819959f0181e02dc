"""From bytes or a data frame to a `Table` of typed columns."""
