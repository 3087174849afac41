---
description: The lab's defaults, with one partition and no scripts.
nodes: 2
