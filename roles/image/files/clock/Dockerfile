# It gathers the lab's own programs in /added. It stands apart from the main Dockerfile, since
# Docker's older builder would not build two stages of one file at the same time.
ARG BASE
FROM ${BASE}
# The first step differs from the main file's. Two builds at once would each cache an equal step,
# and the last build might then follow this one's, and so install Slurm a second time.
LABEL slurmlab.built=partly slurmlab.part=clock
USER root
ARG ARCHIVE
COPY packages.bash build-clock clock/*.c clock/*.h /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/build-clock
COPY bin/ /added/usr/local/bin/
# Ansible's module service looks there first, where a package may have put the real one.
COPY bin/systemctl /added/usr/bin/
LABEL slurmlab.built=whole
