# syntax=docker/dockerfile:1
# escape=\
ARG BASE=debian:12
FROM --platform=$BUILDPLATFORM ${BASE:-scratch} AS base
ENV A=src B="${A:+x y}" \
    C='$A'
WORKDIR /w
ONBUILD COPY ["a b", "\u0041", "./"]
COPY --parents ${A}/**/*.c[uh] requirements/ ./
ADD https://example.com/a.tgz git@example.com:a /opt/
RUN --mount=type=bind,src=a,target=/m cd src && sh /m/b.sh ${X:-c.sh} {d,e}.py $((1 << 2))
FROM base AS test
COPY --from=0 /w /w
RUN <<-EOT python3 -m a.b
	pip install "./pkg[extra]"
	EOT
ENTRYPOINT ["sh", "run.sh"]

**/*.md
!docs/[a-c]*
