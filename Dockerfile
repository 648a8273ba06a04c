# The sidecar's image. docs/kubernetes.md describes how to build and use it.
ARG BUILD_IMAGE=docker.io/library/debian:12-slim
ARG MICROMAMBA_IMAGE=docker.io/mambaorg/micromamba:2
# To skip compiling, name an image that has the release tarball unpacked in /package.
ARG COMPILED_IMAGE=compile

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BUILD_IMAGE} AS compile
# The compiler and the CUDA headers come from conda-forge.
COPY --from=micromamba /bin/micromamba /usr/local/bin/
RUN apt-get -qq update && apt-get -qq install --no-install-recommends ca-certificates
COPY . /src
# A release build, because the library must load in training images with an older glibc.
RUN /src/scripts/package.sh /package tarball && tar -C /package --strip-components=1 -xf /package/*.tar.gz

FROM ${COMPILED_IMAGE} AS rootfs
COPY deploy/image /image
RUN /image/build_rootfs.sh /package /rootfs

FROM scratch
COPY --from=rootfs /rootfs /
LABEL org.opencontainers.image.title=stepscope \
      org.opencontainers.image.description="Prometheus exporter for GPU training jobs"
USER 65532:65532
ENV PATH=/bin STEPSCOPE_DIR=/stepscope/segments
EXPOSE 10140
ENTRYPOINT ["/bin/stepscope"]
CMD ["serve", "--web.listen-address=:10140"]
