FROM python:3.11-slim

ENV PATH="/opt/lab/venv/bin:$PATH" \
    PYTHONUNBUFFERED=1

WORKDIR /opt/lab
COPY requirements.txt ./
RUN python -m venv venv \
    && venv/bin/pip install --no-cache-dir --requirement requirements.txt

# The kernels are compiled once for each level of vector instructions.
COPY . source/
RUN pip install --no-cache-dir --no-deps ./source \
    && python -m bagging_core.processor build /opt/lab/kernels

# The address is the container's own. `docker run --publish` decides who can reach it.
ENV HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/kernels \
    STREAMLIT_SERVER_ADDRESS=0.0.0.0 \
    STREAMLIT_SERVER_PORT=8501 \
    STREAMLIT_SERVER_HEADLESS=true
USER 10001:10001
EXPOSE 8501

HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-m", "bagging_core.ui.server.health"]

# Numba reads its cache only from a folder that it could also write to.
ENTRYPOINT ["sh", "-c", "\
    export NUMBA_CPU_NAME=$(python -m bagging_core.processor choose /opt/lab/kernels); \
    export NUMBA_CPU_FEATURES=; \
    cp -RT --no-preserve=mode /opt/lab/kernels/$NUMBA_CPU_NAME /tmp/kernels; \
    exec bagging-lab \"$@\"", "bagging-lab"]
