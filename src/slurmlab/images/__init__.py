"""Building the image that every host of a lab runs."""
