"""Distribution objects, stable special functions and quadrature."""
