#!/bin/sh
# Installs the project in the current folder into a new environment: the image's one build step.
set -eu
usage="usage: install.sh cpu|gpu FOLDER"
target=${1:?$usage}
venv=${2:?$usage}

pip() { python3 -m pip --python "$venv/bin/python" --no-cache-dir "$@"; }

python3 -m venv --without-pip "$venv"
case $target in
cpu)
    pip install .
    # On x86-64, swap ONNX Runtime's GPU wheel for the same release without 300 MB of kernels.
    version=$(pip freeze | sed -n 's/^onnxruntime-gpu==//p')
    if [ -n "$version" ]; then
        pip uninstall --yes onnxruntime-gpu
        pip install --no-deps "onnxruntime==$version"
    fi
    ;;
gpu) pip install '.[gpu]' ;;
*) echo "$usage" >&2 && exit 2 ;;
esac
