# Codex, which the tests drive with a scripted model.
models="${XDG_CACHE_HOME:-$HOME/.cache}/needle-models"
if [ ! -x "$models/codex/node_modules/.bin/codex" ]; then
  { mkdir -p "$models/codex" && npm install --silent --prefix "$models/codex" @openai/codex@0.177; } >/dev/null 2>&1 ||
    echo "tests/run: could not install codex" >&2
fi

# Real model servers and a small model, for the tests that NEEDLE_REAL_MODELS=1 turns on. About 2 GB.
if [ -n "${NEEDLE_REAL_MODELS:-}" ]; then
  (
    cd "$models" || exit
    # The two servers crash when they share a prefix.
    [ -x ollama/bin/ollama ] || micromamba create -qy -p "$PWD/ollama" -c conda-forge 'ollama=*=cpu*'
    [ -x llama/bin/llama-server ] || micromamba create -qy -p "$PWD/llama" -c conda-forge 'llama.cpp=*=cpu*'
    [ -x hub/bin/hf ] || { python3 -m venv hub && hub/bin/pip install --quiet huggingface_hub; }
    [ -f weights/model.safetensors ] || HF_HUB_DISABLE_TELEMETRY=1 hub/bin/hf download --quiet --local-dir weights \
      "${NEEDLE_REAL_MODEL:-HuggingFaceTB/SmolLM2-360M-Instruct}" --include '*.json' --include '*.txt' --include model.safetensors
  ) || echo "tests/run: could not install the real model servers" >&2
fi
