"""A small twin of a real site, made from its slurm.conf."""
