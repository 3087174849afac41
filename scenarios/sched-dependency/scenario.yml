---
description: Jobs wait for each other, and one that waits in vain stays queued.
