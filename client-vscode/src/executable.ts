// Finding the server, and installing the wheel that the extension carries.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const WINDOWS = process.platform === "win32";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];

/** A project's own packages, such as another pygls, must not shadow the server's. */
export const OWN_ENVIRONMENT = { PYTHONPATH: "", PYTHONHOME: "" };

export class Executable {
  private readonly environment: string;
  /** Holds the digest of the wheel, once all of it is installed. */
  private readonly receipt: string;
  /** Gives terminals `needle`, for `needle trust` and the rest, but not the environment's Python. */
  private readonly launchers: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.environment = path.join(context.globalStorageUri.fsPath, "server");
    this.receipt = path.join(this.environment, "wheel.sha256");
    this.launchers = path.join(this.environment, "launcher");
  }

  /** The setting, else PATH, else the private environment if it holds this extension's wheel. */
  async find(): Promise<string | undefined> {
    const setting = vscode.workspace.getConfiguration("needle").get("path", "").trim();
    if (setting) {
      const [found] = await programs(expand(setting));
      if (!found) throw new Error(`the setting needle.path names ${setting}, which is not a program`);
      return this.chosen(found, "the setting needle.path");
    }
    const [onPath] = await programs("needle");
    if (onPath) return this.chosen(onPath, "PATH");
    const [installed] = await programs(this.program("needle"));
    const receipt = await fs.readFile(this.receipt, "utf8").catch(() => undefined);
    if (installed && receipt === (await this.wheel()).digest) {
      this.context.environmentVariableCollection.append("PATH", path.delimiter + this.launchers);
      return this.chosen(installed, "the private environment");
    }
    this.log.info("No server in the setting needle.path, on PATH or in the private environment");
    return undefined;
  }

  async install(progress: vscode.Progress<{ message: string }>, signal: AbortSignal): Promise<void> {
    const [python, wheel] = [await this.python(signal), await this.wheel()];
    progress.report({ message: "making its environment" });
    await this.run(python, ["-m", "venv", "--clear", this.environment], signal);
    progress.report({ message: "fetching its dependencies" });
    const pip = ["-m", "pip", "--disable-pip-version-check", "--no-input"];
    await this.run(this.program("python"), [...pip, "install", "--only-binary", ":all:", wheel.file], signal);
    const launcher = WINDOWS ? "needle.exe" : "needle";
    await fs.cp(this.program(launcher), path.join(this.launchers, launcher));
    await fs.writeFile(this.receipt, wheel.digest);
  }

  private chosen(program: string, source: string): string {
    this.log.info(`Using ${program}, from ${source}`);
    return program;
  }

  private program(name: string): string {
    return path.join(this.environment, WINDOWS ? "Scripts" : "bin", name);
  }

  private async wheel(): Promise<{ file: string; digest: string }> {
    const folder = this.context.asAbsolutePath("dist");
    const name = (await fs.readdir(folder)).find((each) => each.endsWith(".whl"));
    if (!name) throw new Error("this build of the extension carries no server");
    const file = path.join(folder, name);
    const bytes = await fs.readFile(file);
    return { file, digest: createHash("sha256").update(bytes).digest("hex") };
  }

  private async python(signal: AbortSignal): Promise<string> {
    const check = ["-c", "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))"];
    for (const python of (await Promise.all(PYTHONS.map(programs))).flat()) {
      try {
        await this.run(python, check, signal);
        return python;
      } catch {
        signal.throwIfAborted();
      }
    }
    throw new Error("Python 3.11 or later, with its venv module, is not on PATH. Install it, then try again");
  }

  /** Runs an isolated Python outside the workspace; fails with the last line that it printed. */
  private async run(python: string, words: string[], signal: AbortSignal): Promise<void> {
    this.log.info([python, ...words].join(" "));
    try {
      this.log.info((await promisify(execFile)(python, ["-I", ...words], { cwd: homedir(), signal })).stdout);
    } catch (error) {
      this.log.error(String(error));
      throw new Error(String(error).trim().split("\n").at(-1), { cause: error });
    }
  }
}

function expand(setting: string): string {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir();
  const name = setting.replace(/^~(?=[/\\])/, homedir).replace("${workspaceFolder}", () => folder);
  return /[/\\]/.test(name) ? path.resolve(folder, name) : name;
}

/** Every program of this name. Relative entries of PATH would lead into the workspace, so they are left out. */
async function programs(name: string): Promise<string[]> {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const file = WINDOWS && !name.endsWith(".exe") ? `${name}.exe` : name;
  const found = [];
  for (const candidate of path.isAbsolute(file) ? [file] : folders.map((folder) => path.join(folder, file))) {
    const stat = await fs.stat(candidate).catch(() => undefined);
    if (stat?.isFile() && (WINDOWS || stat.mode & 0o111)) found.push(candidate);
  }
  return found;
}
