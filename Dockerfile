# docker build --target operator --tag weir-operator .
# docker build --target webhook --tag weir-webhook .

# Both are Debian 12, so that glibc and OpenSSL match.
ARG RUST_IMAGE=rust:1.95-bookworm
ARG BASE_IMAGE=gcr.io/distroless/cc-debian12

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked --package weir-operator --package weir-webhook \
    && cp target/release/weir-operator target/release/weir-webhook /

# `--build-context binaries=DIR` takes programs that were built elsewhere.
FROM scratch AS binaries
COPY --from=build /weir-operator /weir-webhook /

# A release replaces this with the licences of everything that is linked in.
FROM scratch AS notices
COPY LICENSE /

FROM ${BASE_IMAGE} AS base
ARG BASE_IMAGE
LABEL org.opencontainers.image.licenses=Apache-2.0 org.opencontainers.image.base.name=${BASE_IMAGE}
COPY --from=notices / /usr/share/doc/weir/
USER 9999:9999

FROM base AS webhook
COPY --from=binaries --chmod=755 /weir-webhook /usr/local/bin/
ENTRYPOINT ["/usr/local/bin/weir-webhook"]

FROM base AS operator
COPY --from=binaries --chmod=755 /weir-operator /usr/local/bin/
ENTRYPOINT ["/usr/local/bin/weir-operator"]
