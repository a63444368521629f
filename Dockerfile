# docker build --target gateway | engine | trainer. See docs/deploy.md.
ARG PYTHON_IMAGE=python:3.11.17-slim-bookworm
# The same version as the `vllm` extra: the plugin overrides two private methods.
ARG VLLM_IMAGE=vllm/vllm-openai:v0.36.0

FROM ${PYTHON_IMAGE} AS tools
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
RUN python3 -m pip install --no-cache-dir pip==26.3.1
WORKDIR /src

FROM tools AS wheel
COPY . .
RUN python3 -m pip wheel --no-deps --wheel-dir /dist .

FROM tools AS packages
COPY pyproject.toml docker/constraints.txt ./
# pyvips publishes only a source archive. It is pure Python, and libvips comes in the pyvips-binary wheel.
RUN python3 -m venv --without-pip /opt/vga \
    && python3 -m pip --python /opt/vga install --only-binary :all: --no-binary pyvips \
        --group gateway --constraint constraints.txt

FROM packages AS installed
# Encoding a word downloads the encoder's base and its SentencePiece file.
RUN --mount=type=bind,from=wheel,source=/dist,target=/dist \
    python3 -m pip --python /opt/vga install --no-deps /dist/*.whl \
    && HF_HUB_CACHE=/opt/vga/hub /opt/vga/bin/python -c \
        "from screens.language.encoder import Encoder; Encoder().encode(['menu'], 8)" \
    && chmod -R a+rX /opt/vga/hub

FROM ${VLLM_IMAGE} AS engine
RUN --mount=type=bind,from=wheel,source=/dist,target=/dist \
    python3 -m pip install --no-cache-dir --no-deps /dist/*.whl
ENV HOME=/tmp
# vLLM starts here without `vga`, which would set these.
ENV ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1
WORKDIR /tmp
USER 2000:2000
EXPOSE 8001

FROM tools AS trainer
# torch.compile, which the optimiser uses on a GPU, needs a compiler and looks up its user's name.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 2000 --home-dir /tmp vga
COPY constraints.txt ./
RUN --mount=type=bind,from=wheel,source=/dist,target=/dist \
    python3 -m pip install --no-cache-dir --constraint constraints.txt /dist/*.whl
ENV HOME=/tmp
# On several GPUs, accelerate starts before `vga`, which would set these.
ENV ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1
USER 2000:2000
ENTRYPOINT ["vga"]

# Last, so that it is what a build with no --target gives.
FROM ${PYTHON_IMAGE} AS gateway
COPY --from=installed /opt/vga /opt/vga
COPY docker/entrypoint /opt/vga/bin/
ENV PATH=/opt/vga/bin:$PATH HOME=/tmp HF_HUB_CACHE=/tmp/hub VGA_HOST=0.0.0.0
WORKDIR /tmp
USER 2000:2000
EXPOSE 8000
ENTRYPOINT ["/opt/vga/bin/entrypoint"]
CMD ["serve"]
