FROM python:3.11-slim

# Kernels for a generic CPU run on every machine of the same architecture without recompiling.
ENV PATH="/opt/lab/venv/bin:$PATH" \
    NUMBA_CPU_NAME=generic \
    PYTHONUNBUFFERED=1

WORKDIR /opt/lab
COPY requirements.txt ./
RUN python -m venv venv \
    && venv/bin/pip install --no-cache-dir --requirement requirements.txt

COPY . source/
RUN pip install --no-cache-dir --no-deps ./source \
    && NUMBA_CACHE_DIR=/opt/lab/kernels python -c \
       "from bagging_core.ensemble.warmup import compile_all_kernels; compile_all_kernels()"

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
ENTRYPOINT ["sh", "-c", \
    "cp -R --no-preserve=mode /opt/lab/kernels /tmp/ && exec bagging-lab \"$@\"", "bagging-lab"]
