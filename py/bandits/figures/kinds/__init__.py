"""One module or package for each kind of figure. `bandits.figures.registry` names them."""
