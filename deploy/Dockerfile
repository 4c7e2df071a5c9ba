# An image of the keyq command. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t keyq:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path operator --root /out

# glibc, root certificates and time zones; no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/bin/keyq /usr/local/bin/keyq
ENTRYPOINT ["/usr/local/bin/keyq"]
