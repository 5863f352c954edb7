FROM caddy:2.10 AS proxy
RUN adduser -D -u 10001 proxy && chown -R proxy /data /config
COPY deploy/Caddyfile /etc/caddy/Caddyfile
USER proxy


FROM python:3.11-slim AS callgauge
RUN useradd --uid 10001 --create-home callgauge \
    && install -d -o callgauge -m 700 /data/home /data/store /data/models /certificates
COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[postgres,proficiency,s3,text]"
USER callgauge
WORKDIR /data/home
ENV CALLGAUGE_HOME=/data/home CALLGAUGE_MODELS=/data/models PYTHONUNBUFFERED=1
# Compiles the audio loops once, so that no container has to.
RUN python -c "from callgauge_workers.extraction import warm_up; warm_up(['emobase2010', 'emobase', 'voice'])"
CMD ["callgauge", "--help"]
