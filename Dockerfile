FROM --platform=$BUILDPLATFORM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn -B -q -Dmaven.test.skip=true package \
    && mkdir /opt/compactor \
    && tar -xf target/context-compactor-*.tar -C /opt/compactor --strip-components=1 --no-same-owner \
    && mkdir -p extra-jars \
    && cp -r extra-jars /opt/compactor/ \
    && chmod -R a+rX /opt/compactor/extra-jars

# Ubuntu, because RocksDB's library needs glibc and libstdc++, and the launcher needs Bash.
FROM eclipse-temurin:17-jre-noble
LABEL org.opencontainers.image.title="Context Compactor" org.opencontainers.image.licenses="Apache-2.0"
# `helm test` needs openssl to speak TLS.
RUN command -v openssl \
    && groupadd --gid 10001 compactor \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /var/lib/compactor compactor \
    && install -d -o 10001 -g 10001 /var/lib/compactor
COPY --from=build /opt/compactor /opt/compactor
ENV PATH=/opt/compactor:$PATH
USER 10001:10001
WORKDIR /var/lib/compactor
EXPOSE 8080
ENTRYPOINT ["/opt/compactor/compactor"]
CMD ["serve"]
