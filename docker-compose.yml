---
# The fixed hosts of a lab, and the first compute node. The cluster role adds an override
# with further nodes that extend n1, and sets the variables.

x-labels: &labels
  slurmlab.owner: ${SLURMLAB_OWNER:?start the lab with playbooks/up.yml}

x-host: &host
  image: ${SLURMLAB_IMAGE:?start the lab with playbooks/up.yml}
  pull_policy: never
  init: true
  # On a cgroup v1 host, the default is the host's namespace.
  cgroup: private
  user: root
  entrypoint: [lab-boot]
  # A user's image may name another. On this one, the controller saves its jobs.
  stop_signal: SIGTERM
  networks: [cluster]
  # Only the lab's own names resolve, and any other fails at once.
  dns: [127.0.0.1]
  dns_opt: ["timeout:1", "attempts:1"]
  # Slurm 24.11 looks this address up when a daemon starts, and stalls without an answer.
  extra_hosts: ["any:0.0.0.0"]
  # Empty after a restart, as on a real host.
  tmpfs: ["/run:mode=755"]
  ulimits:
    # Some engines allow a billion open files, and Slurm walks through all of them.
    nofile: {soft: 4096, hard: 4096}

x-mounts: &mounts
  - &config {type: volume, source: config, target: /etc/slurm, volume: {nocopy: true}}
  - &munge {type: volume, source: munge, target: /etc/munge, volume: {nocopy: true}}
  - &logs {type: volume, source: logs, target: /var/log/slurm, volume: {nocopy: true}}
  - &clock {type: volume, source: clock, target: /var/lib/lab-clock, volume: {nocopy: true}}
  - {type: volume, source: state, target: /var/lib/slurm, volume: {nocopy: true}}
  - {type: volume, source: home, target: /users, volume: {nocopy: true}}
  - {type: volume, source: control, target: /lab, volume: {nocopy: true}}

services:
  ctl:
    <<: *host
    container_name: ${COMPOSE_PROJECT_NAME}-ctl
    hostname: ctl
    command: [controller]
    volumes: *mounts
    labels: {<<: *labels, slurmlab.role: controller}

  db:
    <<: *host
    container_name: ${COMPOSE_PROJECT_NAME}-db
    hostname: db
    command: [database]
    labels: {<<: *labels, slurmlab.role: database}
    volumes:
      - *config
      - *munge
      - *logs
      - *clock
      - {type: volume, source: database, target: /var/lib/lab-mariadb}

  login:
    <<: *host
    container_name: ${COMPOSE_PROJECT_NAME}-login
    hostname: login
    command: [login]
    volumes: *mounts
    labels: {<<: *labels, slurmlab.role: login}

  n1:
    <<: *host
    container_name: ${COMPOSE_PROJECT_NAME}-n1
    hostname: n1
    command: [compute]
    volumes: *mounts
    labels: {<<: *labels, slurmlab.role: compute}

networks:
  cluster: {internal: true, labels: *labels}

volumes:
  clock: {labels: *labels}
  config: {labels: *labels}
  control: {labels: *labels}
  database: {labels: *labels}
  home: {labels: *labels}
  logs: {labels: *labels}
  munge: {labels: *labels}
  state: {labels: *labels}
