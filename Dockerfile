# PyTorch's wheels bring CUDA with them, so the host needs only its driver and the NVIDIA Container Toolkit.
FROM python:3.11-slim-bookworm

COPY . /src
RUN python -m venv /opt/touchline \
    && /opt/touchline/bin/pip install --no-cache-dir "/src[ray]" \
    && rm -r /src
RUN useradd --create-home --uid 1000 touchline \
    && install -d -o touchline /workspace /data

ENV PATH=/opt/touchline/bin:$PATH \
    TOUCHLINE_WORKSPACE=/workspace \
    TOUCHLINE_ALLOW=/data \
    NUMBA_CACHE_DIR=/workspace/cache/numba \
    HF_HOME=/workspace/files/hub \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
USER touchline
VOLUME /workspace
EXPOSE 8501

# No route is open without the token, so a healthy server answers 401.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/_stcore/health'); assert c.getresponse().status == 401"]
ENTRYPOINT ["touchline"]
CMD ["serve", "--host", "0.0.0.0"]
