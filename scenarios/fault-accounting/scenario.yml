---
description: slurmdbd is down while jobs start and end.
slurm_conf:
  AccountingStorageType: accounting_storage/slurmdbd
