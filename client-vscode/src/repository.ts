// A working tree that the server answers for, and the way from its paths to editors.
import { realpathSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

import type { Place, Status } from "./protocol";

export class Repository {
  /** The `root` parameter of every request. */
  readonly root: string;
  private readonly realFolder: string;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    public status: Status,
  ) {
    this.root = folder.uri.toString();
    this.realFolder = realpathSync(folder.uri.fsPath);
  }

  /** Whether a notification's `root` means this working tree. */
  isAt(root: string): boolean {
    return vscode.Uri.parse(root).fsPath === vscode.Uri.file(this.status.root).fsPath;
  }

  /** The server resolves links, and its root may be above the folder: name a file as the editor does. */
  file(relative: string): vscode.Uri {
    const real = path.join(this.status.root, relative);
    const inside = path.relative(this.realFolder, real);
    return inside.split(path.sep)[0] === ".." ? vscode.Uri.file(real) : vscode.Uri.joinPath(this.folder.uri, inside);
  }

  /** A row's command, which leaves the focus in the tree. */
  link(place: Place): vscode.Command {
    return { title: "Open", command: "needle.open", arguments: [this, place] };
  }

  /** Opens a place. If lines have moved since it was quoted, the nearest copy of its first line stands for it. */
  async show(place: Place, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
    const document = await vscode.workspace.openTextDocument(this.file(place.path));
    const [was, wanted] = [place.lines[0] - 1, place.text?.split(/\r?\n/)[0]];
    const [now = Math.min(was, document.lineCount - 1)] = [...Array(document.lineCount).keys()]
      .filter((line) => document.lineAt(line).text === wanted)
      .sort((a, b) => Math.abs(a - was) - Math.abs(b - was));
    const line = document.lineAt(now);
    const name = /\w+$/.exec(place.symbol)?.[0];
    const column = name ? line.text.search(new RegExp(`\\b${name}\\b`)) : -1;
    const start = new vscode.Position(now, column < 0 ? line.firstNonWhitespaceCharacterIndex : column);
    await vscode.window.showTextDocument(document, { ...options, selection: new vscode.Range(start, start) });
  }
}
