partition = {"name": "main", "scheduler": "slurm", "launcher": "local", "environs": ["builtin"]}
site_configuration = {"systems": [{"name": "lab", "hostnames": [".*"], "partitions": [partition]}]}
