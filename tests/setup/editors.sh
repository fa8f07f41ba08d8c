# Real editors for tests/editors: VS Code (as code-server) and Neovim from conda-forge, and a browser to show the first.
debian chromium iproute2
editors="${XDG_CACHE_HOME:-$HOME/.cache}/needle-editors"
for package in code-server=4.114.0 nvim=0.12.2; do
  program="${package%=*}"
  if [ ! -x "$editors/$program/bin/$program" ]; then
    micromamba create -q -y -p "$editors/$program" --override-channels -c conda-forge "$package" >/dev/null 2>&1 ||
      echo "tests/run: could not install $program" >&2
  fi
done

if ! cmp -s client-vscode/package-lock.json client-vscode/node_modules/.installed; then
  (cd client-vscode && npm ci --silent && cp package-lock.json node_modules/.installed) ||
    echo "tests/run: could not install the VS Code client's packages" >&2
fi

# The server's dependencies, for a first run of the extension with no network.
wanted="$(cat pyproject.toml; .venv/bin/python --version)"
if [ "$wanted" != "$(cat "$editors/wheels/wanted" 2>/dev/null)" ]; then
  { .venv/bin/pip download --quiet --dest "$editors/wheels" . && echo "$wanted" >"$editors/wheels/wanted"; } >/dev/null 2>&1 ||
    echo "tests/run: could not download the server's dependencies" >&2
fi
