---
description: Room for many array tasks at once.
nodes: 2
node: {CPUs: 16}
