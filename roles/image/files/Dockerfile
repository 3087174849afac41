# One image serves every host of a lab. docs/architecture.md describes what is in it.
ARG BASE
FROM ${BASE}

COPY install-packages /usr/local/sbin/
RUN bash /usr/local/sbin/install-packages

COPY prepare-host /usr/local/sbin/
RUN bash /usr/local/sbin/prepare-host

COPY bin/ /usr/local/bin/
# An installed wheel or a checkout on Windows may have lost the run bits.
RUN chmod 755 /usr/local/bin/lab-*

ENV SLURM_CONF=/etc/slurm/slurm.conf LANG=C.UTF-8
