// Fills dist/ with what the .vsix carries: the bundled client and the server's wheel.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outdir: "dist",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

// The wheel is pure Python, so any Python can build it.
const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const pip = ["-m", "pip", "--quiet", "--disable-pip-version-check"];
execFileSync(python, [...pip, "wheel", "--no-deps", "--ignore-requires-python", "--wheel-dir", "dist", ".."], {
  stdio: "inherit",
});
