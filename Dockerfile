# docker build --target cpu --tag livegate:cpu .    (or: --target gpu)
FROM python:3.11-slim-bookworm AS base

FROM base AS source
WORKDIR /src
COPY . .

FROM source AS build-cpu
RUN ["deploy/image/install.sh", "cpu", "/opt/livegate"]

FROM source AS build-gpu
RUN ["deploy/image/install.sh", "gpu", "/opt/livegate"]

FROM base AS service
COPY deploy/image/healthcheck.py /opt/healthcheck.py
# An empty list of keys is an error, so the container does not start until it is given one.
ENV PATH=/opt/livegate/bin:$PATH \
    PYTHONDONTWRITEBYTECODE=1 \
    LIVEGATE_HOST=0.0.0.0 \
    LIVEGATE_API_KEYS=""
# The service writes no file: run it with --read-only.
USER 10001:10001
EXPOSE 8000 50051
HEALTHCHECK --interval=5s --timeout=4s --start-period=120s CMD ["python", "/opt/healthcheck.py"]
ENTRYPOINT ["livegate"]
CMD ["serve"]

# CUDA and cuDNN come as wheels; the NVIDIA Container Toolkit adds the driver.
FROM service AS gpu
COPY --from=build-gpu /opt/livegate /opt/livegate
ENV LIVEGATE_DEVICE=cuda \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM service AS cpu
COPY --from=build-cpu /opt/livegate /opt/livegate
ENV LIVEGATE_DEVICE=cpu
