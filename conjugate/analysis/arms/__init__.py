"""Which arm is best: by quadrature where it can be, and by draws where it must."""
