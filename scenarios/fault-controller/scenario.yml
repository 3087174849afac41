---
description: The controller is restarted under running and queued jobs.
