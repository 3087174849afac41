---
# A site for playbooks/accept.yml. As it stands, the run only reads. docs/sites.md has every key.
login:
  hosts:
    hpc-login:  # a name from your SSH config; on the login node, add ansible_connection: local
  vars:
    # site_setup: module load slurm

    site_expect:
      slurm_conf: {PreemptMode: REQUEUE}
      partitions:
        main: {TotalNodes: 40, MaxTime: "2-0"}
      unavailable_nodes: 0

    # site_targets:
    #   - {name: batch, partition: main, account: acceptance, time: "00:05:00"}

    # site_policies:
    #   - {name: no-long-jobs, options: {time: "30-0"}, refused: Requested time limit is invalid}
