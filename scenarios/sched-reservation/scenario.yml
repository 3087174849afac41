---
description: One node is reserved for one user.
nodes: 2
reservations:
  course: {Users: bob, Nodes: n2, StartTime: now, Duration: "7-00:00:00"}
