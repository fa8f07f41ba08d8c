// The one kind of tree behind every view: rows are plain data, and a view is a function that lists them.
import * as vscode from "vscode";

import { messageOf } from "./text";

/** `target` is what a command gets when it is called from the row's menu. */
export interface Row<T = unknown> extends vscode.TreeItem {
  children?: Row[] | (() => Promise<Row[]>);
  target?: T;
}

export function icon(name: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, color ? new vscode.ThemeColor(color) : undefined);
}

/** A heading over `children`, or nothing if there are none. */
export function group(label: string, children: Row[], more: Row = {}): Row[] {
  return children.length ? [{ label, children, ...more }] : [];
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(
    id: string,
    private readonly roots: () => Row[] | Promise<Row[]>,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  readonly refresh = (): void => this.changed.fire(undefined);

  /** Listed children start open, and those that take a request start closed. */
  getTreeItem(row: Row): vscode.TreeItem {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return { collapsibleState: row.children ? (Array.isArray(row.children) ? Expanded : Collapsed) : None, ...row };
  }

  async getChildren(row?: Row): Promise<Row[]> {
    const children = row ? (row.children ?? []) : this.roots;
    try {
      return Array.isArray(children) ? children : await children();
    } catch (error) {
      return [{ label: messageOf(error), iconPath: icon("error", "errorForeground") }];
    }
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}
