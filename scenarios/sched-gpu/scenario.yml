---
description: Each node has two fake GPUs, and more cores than that.
gpus: 2
node: {CPUs: 4}
