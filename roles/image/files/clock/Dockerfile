# It gathers the lab's own programs in /added. It stands apart from the main Dockerfile, since
# Docker's older builder would not build two stages of one file at the same time.
ARG BASE
FROM ${BASE}
USER root
LABEL slurmlab.built=partly
ARG ARCHIVE
COPY packages.bash build-clock clock/*.c clock/*.h /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/build-clock
COPY bin/ /added/usr/local/bin/
LABEL slurmlab.built=whole
