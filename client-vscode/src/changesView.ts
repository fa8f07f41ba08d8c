// Changes from any Needle process, each with its findings, files and tests.
import * as vscode from "vscode";

import { type Previews, type Target, testCounts } from "./previews";
import type { Change, Preview, TestResult } from "./protocol";
import type { Repository } from "./repository";
import type { Server } from "./server";
import { count, firstLine, joined, quoted } from "./text";
import { group, icon, type Row, Tree } from "./tree";

const LISTED_TESTS = 50;
const ICONS = {
  verified: icon("pass-filled", "testing.iconPassed"),
  rejected: icon("error", "testing.iconFailed"),
  repairable: icon("tools", "testing.iconFailed"),
  inconclusive: icon("warning", "list.warningForeground"),
  unverified: icon("circle-large-outline"),
  applied: icon("check-all"),
  undone: icon("discard"),
  passed: icon("check", "testing.iconPassed"),
  failed: icon("close", "testing.iconFailed"),
  skipped: icon("debug-step-over", "testing.iconSkipped"),
};

export function changesView(server: Server, previews: Previews): vscode.Disposable {
  function row(repository: Repository, change: Change): Row<Target> {
    const { changeId } = change;
    const [state, isOpen] = [stateOf(change), changeId === previews.latest && change.state === "pending"];
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    return {
      // VS Code keeps a row folded as it was for as long as its id stays the same.
      id: joined(repository.root, changeId, isOpen && "open"),
      collapsibleState: isOpen ? Expanded : Collapsed,
      ...describe(change),
      iconPath: ICONS[state],
      contextValue: `needle.${state}`,
      target: { repository, changeId },
      command: { title: "Preview", command: "needle.preview", arguments: [{ target: { repository, changeId } }] },
      children: async () => details(repository, await server.request("needle/previewChange", repository, { changeId })),
    };
  }

  const tree = new Tree("needle.changes", () =>
    server.rows(async (repository) => {
      const { changes } = await server.request("needle/listChanges", repository, {});
      return changes.map((change) => row(repository, change));
    }),
  );
  server.onChanges(tree.refresh);
  previews.onShown(tree.refresh);
  server.onStatus(() => {
    const value = server.distinct.reduce((sum, { status }) => sum + status.pendingChanges, 0);
    tree.view.badge = { value, tooltip: `${count(value, "change")} awaiting review` };
  });
  return tree;
}

export function describe(change: Change): { label: string; description: string } {
  return {
    label: firstLine(change.task) || change.changedFiles.map((file) => file.path).join(", "),
    description: joined(stateOf(change), count(change.changedFiles.length, "file")),
  };
}

function stateOf(change: Change): keyof typeof ICONS {
  return change.state === "pending" ? (change.status ?? "unverified") : change.state;
}

function details(repository: Repository, preview: Preview): Row[] {
  const findings = preview.findings.map((label) => ({ label, iconPath: icon("info") }));
  const files = preview.files.map(({ path, operation }) => ({
    label: path,
    description: operation,
    iconPath: vscode.ThemeIcon.File,
    resourceUri: repository.file(path),
  }));
  const isFailing = (test: TestResult) => Number(test.after === "failed");
  const ranked = preview.tests.toSorted((a, b) => isFailing(b) - isFailing(a));
  const tests = ranked.slice(0, LISTED_TESTS).map((test) => testRow(repository, test));
  if (ranked.length > tests.length) tests.push({ label: "and more" });
  return [...findings, ...group("Tests", tests, { description: testCounts(preview) }), ...group("Files", files)];
}

function testRow(repository: Repository, { name, before, after, message, path, line }: TestResult): Row {
  return {
    label: name.split("::").at(-1),
    description: joined(before && before !== after && `${before} before`, before === after && "as before", path),
    tooltip: quoted(`${name}\n${message}`.trim()),
    iconPath: ICONS[after ?? "skipped"],
    command: path ? repository.link({ path, lines: [line ?? 1, line ?? 1], symbol: "" }) : undefined,
  };
}
