# One image serves every host of a lab. docs/architecture.md describes what is in it.
ARG BASE
FROM ${BASE}
USER root
# So that `slurmlab clean` knows the layers of a build that failed.
LABEL slurmlab.built=partly

# Where the base's suite is, once its mirror has dropped it.
ARG ARCHIVE
COPY packages.bash install-tools /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/install-tools

# KIND is debian, debs, prefix or image. own/ holds a user's packages or tree, if any.
ARG KIND
ARG OWN_PATH
COPY ["own/", "${OWN_PATH}/"]
COPY install-slurm /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/install-slurm

COPY prepare-host /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/prepare-host

COPY bin/ /usr/local/bin/
# An installed wheel may have lost the run bits.
RUN chmod 755 /usr/local/bin/lab-*

ENV SLURM_CONF=/etc/slurm/slurm.conf LANG=C.UTF-8
LABEL slurmlab.built=whole
