FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin cg

FROM debian:bookworm-slim
# The roots are for fetching the embedding model, and for TLS towards Postgres and Redis.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin contextgraph \
    && install -d -o contextgraph -g contextgraph /var/cache/contextgraph
COPY --from=build /source/target/release/cg /usr/local/bin/cg
USER 10001
ENV CG_MODEL_CACHE_DIR=/var/cache/contextgraph
EXPOSE 8420
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["cg", "status", "--probe"]
ENTRYPOINT ["cg"]
CMD ["serve"]
