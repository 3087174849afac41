"""The containers of one lab: claiming, starting, configuring and removing them."""
