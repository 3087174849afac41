# One image serves every host of a lab. docs/architecture.md describes what is in it.
# Some engines take seconds for each step once the image is large, so few steps come after the RUN.
ARG BASE CLOCK
FROM ${BASE} AS hosts
USER root
# So that `slurmlab clean` knows the layers of a build that failed.
LABEL slurmlab.built=partly
ENV SLURM_CONF=/etc/slurm/slurm.conf LANG=C.UTF-8

# ARCHIVE is where the base's suite is, once its mirror has dropped it.
# KIND is debian, debs, prefix or image. own/ holds a user's packages or tree, if any.
ARG ARCHIVE KIND OWN_PATH
COPY ["own/", "${OWN_PATH}/"]
COPY packages.bash install install-* prepare-host /usr/local/lib/lab/
RUN bash /usr/local/lib/lab/install

# That image is built from clock/Dockerfile, beside the stage above.
FROM ${CLOCK} AS clock

FROM hosts
COPY --from=clock /added/ /
LABEL slurmlab.built=whole
