FROM debian:12-slim AS build
# Debian 12 has neither GCC 16 nor CMake 4.4.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY scripts/packages scripts/
COPY scripts/lib/common.sh scripts/lib/
RUN scripts/packages build package && apt-get install --yes --no-install-recommends ca-certificates
RUN for tool in gxx_impl_linux-64=16 cmake=4.4; do \
      micromamba create --yes --prefix "/opt/${tool%%[_=]*}" --override-channels -c conda-forge "$tool" || exit; \
    done \
    && mkdir /opt/runtime && cp -L /opt/gxx/lib/libstdc++.so.6 /opt/gxx/lib/libgcc_s.so.1 /opt/runtime \
    && cp /opt/runtime/* /usr/local/lib && ldconfig \
    && ln -s /opt/cmake/bin/cmake /opt/cmake/bin/cpack /usr/local/bin
# With the system's headers and libraries, not conda-forge's.
ENV CC="/opt/gxx/bin/x86_64-conda-linux-gnu-gcc --sysroot=/" \
    CXX="/opt/gxx/bin/x86_64-conda-linux-gnu-g++ --sysroot=/"
COPY . .
RUN scripts/build -DINVENTORYD_TESTS=OFF && cd build && cpack

FROM debian:12-slim
COPY --from=build /src/build/inventoryd_*.deb /tmp/
COPY --from=build /opt/runtime/ /usr/local/lib/
# The manifests in deploy/kubernetes name this user by its number.
RUN useradd --system --uid 999 --user-group inventoryd && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /tmp/inventoryd_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/inventoryd_*.deb && ldconfig
USER inventoryd
# The daemon refuses this address until it has credentials or INVENTORYD_ALLOW_ANONYMOUS.
ENV INVENTORYD_LISTEN=0.0.0.0:50051
EXPOSE 50051
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["inventoryctl", "status", "--quiet"]
ENTRYPOINT ["inventoryd"]
