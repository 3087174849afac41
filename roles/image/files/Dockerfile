# One image serves every host of a lab. docs/architecture.md describes what is in it.
# Some engines take seconds for each step once the image is large, so few steps come after a RUN.
ARG BASE
FROM ${BASE} AS base
USER root
# So that `slurmlab clean` knows the layers that no finished image has.
LABEL slurmlab.built=partly
ENV SLURM_CONF=/etc/slurm/slurm.conf LANG=C.UTF-8

FROM base AS clock
# Where the base's suite is, once its mirror has dropped it.
ARG ARCHIVE
COPY packages.bash build-clock clock/ /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/build-clock
COPY bin/ /added/usr/local/bin/

FROM base AS hosts
# KIND is debian, debs, prefix or image. own/ holds a user's packages or tree, if any.
ARG ARCHIVE KIND OWN_PATH
COPY ["own/", "${OWN_PATH}/"]
COPY packages.bash install install-* prepare-host /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/install

FROM hosts
COPY --from=clock /added/ /
LABEL slurmlab.built=whole
