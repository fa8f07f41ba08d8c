# The test runners that Needle's commands are run with. JavaScript's go to tests/runners/node_modules.
command -v go >/dev/null || debian golang-go
command -v cargo >/dev/null || debian cargo
command -v npm >/dev/null || debian nodejs npm
if [ ! -x tests/runners/node_modules/.bin/vitest ]; then
  npm install --prefix tests/runners --no-save --no-package-lock --no-audit --no-fund --silent \
    jest@29 mocha@11 vite@6 vitest@3 >/dev/null 2>&1 || echo "tests/run: could not install jest, mocha and vitest" >&2
fi
